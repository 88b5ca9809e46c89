import { Alert, Code, Stack, Text } from "@mantine/core";

import type { Machine } from "../../api/types";
import { CommandLine } from "../../components/CommandLine";
import { For } from "../../components/For";
import { TextLink } from "../../components/links";
import { Prose } from "../../components/Prose";

/** Says that the agent and the service speak different protocol versions, and how to upgrade the older one. */
export function UpgradeNotice({ upgrade }: { upgrade: NonNullable<Machine["upgrade"]> }) {
  return (
    <Alert color="orange" role="status" title={`Upgrade the ${upgrade.of}`}>
      <Stack gap="xs">
        <Text size="sm">
          <Prose>{upgrade.message}</Prose>
        </Text>
        {upgrade.command && (
          <>
            <CommandLine>{upgrade.command}</CommandLine>
            <Text size="sm">
              <For role="admin">
                <TextLink to="/machines/new" underline="always">
                  Add machine
                </TextLink>{" "}
                also gives the command to run as root.{" "}
              </For>
              The machine keeps its name, its history and any job that it is in. If you started the agent by hand, stop
              it, replace its file with the one from <Code>mitigauge download-agent</Code>, and start it again.
            </Text>
          </>
        )}
      </Stack>
    </Alert>
  );
}
