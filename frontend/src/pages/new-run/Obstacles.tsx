import { Alert, Button, Code, Stack, Text } from "@mantine/core";

import type { MachineDetail } from "../../api/types";
import { distinct } from "../../collections";
import { For } from "../../components/For";
import { TextLink } from "../../components/links";
import { OptIn } from "../../components/OptIn";
import { Prose } from "../../components/Prose";
import { listBriefly } from "../../format";
import { obstaclesOn } from "../../settingOffers";

/** Says why these machines cannot measure all mitigations and what to do, and offers what they can measure. */
export function Obstacles({ machines, instead }: { machines: MachineDetail[]; instead?: () => void }) {
  const reasons = distinct(machines.flatMap(obstaclesOn));
  const isOptIn = (reason: string) => /`allow_(reboot|weakening) /.test(reason);
  // An agent that can change nothing reports the same reason for its knobs. No policy would help it.
  const powerless = distinct(machines.flatMap(({ catalogue }) => catalogue?.knobs_unavailable ?? []));
  const names = listBriefly(machines.map(({ name }) => name));
  return (
    <Alert color="orange" role="status" title={`${names} cannot measure this yet`}>
      <Stack gap="xs">
        <Text size="sm">
          It takes reboots with the mitigations off.{" "}
          {reasons.some(isOptIn) && powerless.length === 0 && "The machine’s policy forbids that. "}
          <Prose>{distinct([...reasons.filter((each) => !isOptIn(each)), ...powerless]).join(" ")}</Prose>
        </Text>
        {powerless.length > 0 ? (
          <Text size="sm">
            It needs an agent that runs as root on a machine that may be rebooted. An admin gets the command that
            installs one from{" "}
            <For role="admin">
              <TextLink to="/machines/new" underline="always" c="inherit">
                Add machine
              </TextLink>{" "}
              or{" "}
            </For>
            <Code>mitigauge add-machine</Code>.
          </Text>
        ) : (
          reasons.some(isOptIn) && <OptIn />
        )}
        {instead && (
          <Button w="fit-content" onClick={instead}>
            Measure what needs no reboot
          </Button>
        )}
      </Stack>
    </Alert>
  );
}
