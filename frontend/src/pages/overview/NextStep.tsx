import { Paper, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";

import { useMay } from "../../api/session";
import type { MachineDetail } from "../../api/types";
import { Note } from "../../components/layout";
import { ButtonLink } from "../../components/links";
import { obstaclesOn } from "../../settingOffers";

/** Names the one step that leads towards the cost of all of a machine's mitigations. */
export function NextStep({ machine }: { machine?: MachineDetail }) {
  const [mayRun, isAdmin] = [useMay("runner"), useMay("admin")];
  if (machine && obstaclesOn(machine).length === 0) {
    return (
      <Step
        text={`Measure ${machine.name} with its mitigations on and off. It reboots several times, and ends as it was.`}
      >
        {mayRun ? (
          <ButtonLink to="/runs/new" search={{ machines: [machine.name] }}>
            Measure what all mitigations cost
          </ButtonLink>
        ) : (
          <Note>That takes the role runner.</Note>
        )}
      </Step>
    );
  }
  const why = machine
    ? `The cost of all mitigations takes reboots with them off, and the agent on ${machine.name} cannot do that.`
    : "No machine has an agent yet.";
  return (
    <Step text={`${why} Add a machine that can be spared for a while, and allow it to reboot.`}>
      {isAdmin ? <ButtonLink to="/machines/new">Add a machine</ButtonLink> : <Note>An admin can add one.</Note>}
    </Step>
  );
}

function Step({ text, children }: { text: string; children: ReactNode }) {
  return (
    <Paper component="section" p={{ base: "sm", xs: "md" }} aria-label="Next step" bg="var(--mantine-color-blue-light)">
      <Stack gap="xs" align="flex-start">
        <Title order={2}>Next step</Title>
        <Text size="sm">{text}</Text>
        {children}
      </Stack>
    </Paper>
  );
}
