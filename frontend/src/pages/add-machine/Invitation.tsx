import { Alert, Code, Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { machineSearchQuery } from "../../api/machines";
import type { BriefMachine, EnrolmentToken } from "../../api/types";
import { MachineBadges } from "../../components/badges";
import { CommandLine } from "../../components/CommandLine";
import { Note, Section } from "../../components/layout";
import { TextLink } from "../../components/links";
import { OptIn } from "../../components/OptIn";
import { Loaded } from "../../components/states";
import { formatTime } from "../../format";

const POLL_MS = 2000;
const MOST_SHOWN = 50;

export function Invitation({ invitation }: { invitation: EnrolmentToken }) {
  const machines = useQuery({
    ...machineSearchQuery({ among: "agents", newest_first: true, limit: MOST_SHOWN }),
    refetchInterval: POLL_MS,
  });
  return (
    <>
      <Section
        title="2. Run it as root on each machine"
        description={`It works on any number of machines until ${formatTime(invitation.expires_at)}. Keep it secret.`}
      >
        {invitation.warnings.map(({ code, message, advice }) => (
          <Alert key={code} color="orange">
            {message} {advice}
          </Alert>
        ))}
        <CommandLine testId="command">{invitation.command}</CommandLine>
        <Note>
          The machine joins under its host name; add <Code>--name NAME</Code> for another. The agent starts at every
          boot, through systemd or rc.d. <Code>mitigauge-agent uninstall</Code> removes it.
        </Note>
      </Section>
      <Section title="3. See it join">
        <Loaded query={machines}>{(found) => <Newcomers machines={found.machines} />}</Loaded>
      </Section>
      <Section title="4. Allow reboots, if you want boot settings" description="Most mitigations are chosen at boot.">
        <OptIn />
      </Section>
    </>
  );
}

function Newcomers({ machines }: { machines: BriefMachine[] }) {
  const [alreadyOnline] = useState(() => new Set(machines.filter(({ online }) => online).map(({ id }) => id)));
  const newcomers = machines.filter(({ id, online }) => online && !alreadyOnline.has(id));
  if (newcomers.length === 0) return <Note>No machine has joined since you made the command.</Note>;
  const lines = newcomers.map((machine) => (
    <Group key={machine.id} gap="xs">
      <TextLink to="/machines/$machineId" params={{ machineId: String(machine.id) }}>
        {machine.name}
      </TextLink>
      <MachineBadges machine={machine} />
    </Group>
  ));
  return (
    <>
      {lines}
      {newcomers.length === MOST_SHOWN && <Note>These are the {MOST_SHOWN} that joined last.</Note>}
    </>
  );
}
