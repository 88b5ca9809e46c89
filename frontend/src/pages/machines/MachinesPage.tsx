import { Alert, Group, Paper, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { machinesQuery } from "../../api/machines";
import type { Facts, Machine } from "../../api/types";
import { MachineBadges } from "../../components/badges";
import { Fold } from "../../components/Fold";
import { For } from "../../components/For";
import { Note, Page } from "../../components/layout";
import { ButtonLink, TextLink } from "../../components/links";
import { StatusCounts } from "../../components/ObservedState";
import { Prose } from "../../components/Prose";
import { Empty, Loaded } from "../../components/states";
import { count, formatBytes, formatSwitch } from "../../format";

export function MachinesPage() {
  const machines = useQuery(machinesQuery);
  return (
    <Page
      title="Machines"
      description="Each with the state that was last observed on it."
      action={
        <For role="admin">
          <ButtonLink to="/machines/new">Add machine</ButtonLink>
        </For>
      }
    >
      <Loaded query={machines}>
        {(found) =>
          found.length === 0 ? (
            <Empty title="No machine has reported yet">Adding one takes a single command.</Empty>
          ) : (
            <Lists machines={found} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Lists({ machines }: { machines: Machine[] }) {
  const hasAgent = (machine: Machine) => machine.enrolled || machine.last_seen_at !== null;
  const others = machines.filter((machine) => !hasAgent(machine));
  const cards = (some: Machine[]) => (
    <SimpleGrid cols={{ base: 1, sm: 2 }}>
      {some.map((machine) => (
        <MachineCard key={machine.id} machine={machine} />
      ))}
    </SimpleGrid>
  );
  return (
    <>
      {others.length < machines.length && cards(machines.filter(hasAgent))}
      {others.length > 0 && (
        <Fold
          title={`${count(others.length, "machine")} without an agent, known from results`}
          open={others.length === machines.length}
        >
          {cards(others)}
        </Fold>
      )}
    </>
  );
}

function unbroken(words: string): string {
  return words.replaceAll(" ", "\u00a0");
}

/** Sums up the hardware in one line. Empty texts and zeros are left out: in imported facts they mean unknown. */
function describeHardware({ cpu_name, architecture, cpus, memory_bytes }: Facts): string {
  return [cpu_name || architecture, cpus && count(cpus, "CPU"), memory_bytes && unbroken(formatBytes(memory_bytes))]
    .filter(Boolean)
    .join(" · ");
}

function MachineCard({ machine }: { machine: Machine }) {
  const { facts, state } = machine;
  const hardware = facts && describeHardware(facts);
  return (
    <Paper p="md">
      <Stack gap="xs">
        <Group gap="xs">
          <Title order={2} miw={0}>
            <TextLink to="/machines/$machineId" params={{ machineId: String(machine.id) }}>
              {machine.name}
            </TextLink>
          </Title>
          <MachineBadges machine={machine} />
        </Group>
        {machine.upgrade && (
          <Alert color="orange" role="status" p="xs">
            <Prose>{machine.upgrade.message}</Prose>
          </Alert>
        )}
        {machine.last_seen_at && !machine.enrolled && <Text size="sm">Its agent was revoked or uninstalled.</Text>}
        {hardware && <Text size="sm">{hardware}</Text>}
        {state ? (
          <>
            <Note>
              Kernel {state.kernel ?? "unknown"} ·{" "}
              {(["pti", "pcid", "smt"] as const)
                .map((name) => unbroken(`${name.toUpperCase()} ${formatSwitch(state[name])}`))
                .join(" · ")}
            </Note>
            <StatusCounts state={state} />
          </>
        ) : (
          <Note>No state has been observed.</Note>
        )}
        {machine.held_by_run && (
          <TextLink to="/runs/$runId" params={{ runId: machine.held_by_run }} fz="sm">
            A run holds this machine, and may have changed its state since
          </TextLink>
        )}
      </Stack>
    </Paper>
  );
}
