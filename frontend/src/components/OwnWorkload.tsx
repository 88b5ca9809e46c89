import { Code, Text } from "@mantine/core";

import { CommandLine } from "./CommandLine";
import { Fold } from "./Fold";

const EXAMPLE = `description = "Sort lines of text."
prepare = "seq 200000 | rev > input"
run = "sort -o sorted $DATA/input"`;

export function OwnWorkload() {
  return (
    <Fold title="How to add a workload of your own">
      <Text size="sm">
        Describe your program, pgbench script or queries in a file on the machine, such as{" "}
        <Code>/etc/mitigauge/workloads/sorting.toml</Code>. It appears here under the file’s name, with no restart.
      </Text>
      <CommandLine>{EXAMPLE}</CommandLine>
      <Text size="sm">
        <Code>mitigauge-agent try sorting</Code> runs it once. An agent that is not root uses another folder, which{" "}
        <Code>mitigauge-agent doctor</Code> names. The manual’s page “Your own workloads” lists every key.
      </Text>
    </Fold>
  );
}
