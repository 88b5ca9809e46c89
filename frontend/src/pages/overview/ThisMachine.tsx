import { Badge, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { vulnerabilitiesQuery, watchedMachineQuery, watchedSearchQuery } from "../../api/machines";
import type { MachineDetail, State } from "../../api/types";
import { Note } from "../../components/layout";
import { TextLink } from "../../components/links";
import { STATUS_COLOURS } from "../../components/ObservedState";
import { Loaded } from "../../components/states";
import { formatSwitch } from "../../format";
import { NextStep } from "./NextStep";

const GROUPS = [
  { status: "mitigated", title: "Mitigated" },
  { status: "partial", title: "Partly mitigated" },
  { status: "vulnerable", title: "Vulnerable" },
  { status: "unknown", title: "Unknown" },
] as const;

/** Introduces the machine that a newcomer can measure, and the one step that leads towards a real figure. */
export function ThisMachine() {
  const first = useQuery(watchedSearchQuery({ among: "agents", limit: 1 }));
  const online = useQuery(watchedSearchQuery({ among: "agents", online: true, limit: 2 }));
  return (
    <Loaded query={online.data ? first : online}>
      {({ machines }) => {
        // The agent that runs beside the service is called local. Any other was added on purpose, so it comes first.
        const machine = online.data?.machines.find(({ name }) => name !== "local") ?? machines[0];
        return machine ? <Watched id={machine.id} /> : <NextStep />;
      }}
    </Loaded>
  );
}

function Watched({ id }: { id: number }) {
  return <Loaded query={useQuery(watchedMachineQuery(id))}>{(machine) => <Introduction machine={machine} />}</Loaded>;
}

function Introduction({ machine }: { machine: MachineDetail }) {
  const { id, name, facts, state } = machine;
  return (
    <div className="first-visit">
      <Paper component="section" p={{ base: "sm", xs: "md" }} aria-label="This machine">
        <Stack gap={6}>
          <Title order={2}>{facts?.cpu_name || name}</Title>
          <Note>
            <TextLink to="/machines/$machineId" params={{ machineId: String(id) }} underline="always">
              {name}
            </TextLink>
            {facts?.guest && ", a guest"}
            {state && ` · kernel ${state.kernel ?? "unknown"}`}
            {state && ` · PTI ${formatSwitch(state.pti)} · SMT ${formatSwitch(state.smt)}`}
          </Note>
          {state && <Mitigations state={state} />}
        </Stack>
      </Paper>
      <NextStep machine={machine} />
    </div>
  );
}

function Mitigations({ state }: { state: State }) {
  const { data: known = [] } = useQuery(vulnerabilitiesQuery);
  const all = Object.entries(state.vulnerabilities);
  const immune = all.filter(([, each]) => each.status === "not-affected").length;
  return (
    <>
      {GROUPS.map(({ status, title }) => {
        const names = all.filter(([, each]) => each.status === status).map(([name]) => name);
        return (
          names.length > 0 && (
            <Group key={status} gap={6} wrap="nowrap" align="baseline">
              <Badge color={STATUS_COLOURS[status]}>{title}</Badge>
              <Text size="sm">
                {names.map((name) => known.find((it) => it.name === name)?.title ?? name).join(", ")}
              </Text>
            </Group>
          )
        );
      })}
      {all.length === 0 && <Note>Its kernel reports on no vulnerability.</Note>}
      {immune > 0 && <Note>This CPU is not affected by {immune} of the known vulnerabilities.</Note>}
    </>
  );
}
