import { CloseButton, Group, Input, Text } from "@mantine/core";

import type { NewRun } from "../../api/types";
import { formatCase } from "../../format";

/** Lists what a schedule's run has beyond the form's fields, and lets the user take each out. */
export function OtherOptions({ run, change }: { run: NewRun; change: (changed: Partial<NewRun>) => void }) {
  const baseline = run.settings.find((each) => each === run.baseline) ?? null;
  const options: { label: string; without: Partial<NewRun> }[] = [
    ...run.workloads.map(({ name, params }, index) => ({
      label: `The workload ${formatCase(name, params)}`,
      without: { workloads: run.workloads.toSpliced(index, 1) },
    })),
    ...run.factors.map((levels, index) => ({
      label: `The factor ${levels.join("/")}`,
      without: { factors: run.factors.toSpliced(index, 1), baseline },
    })),
    ...(run.find_costs ? [{ label: "Finding what costs the most", without: { find_costs: false } }] : []),
    ...(run.for_use ? [{ label: `The settings for the use ${run.for_use}`, without: { for_use: null } }] : []),
  ];
  if (options.length === 0) return null;
  return (
    <div>
      <Input.Label labelElement="div">It also has</Input.Label>
      {options.map(({ label, without }, index) => (
        <Group key={index} gap={4} wrap="nowrap">
          <Text size="sm" miw={0}>
            {label}
          </Text>
          <CloseButton aria-label={`Remove: ${label}`} onClick={() => change(without)} />
        </Group>
      ))}
    </div>
  );
}
