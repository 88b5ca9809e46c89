import { Alert, Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";

import { isRefusal } from "../../api/client";
import { isMeasurable, watchedMachineQuery } from "../../api/machines";
import type { MachineDetail } from "../../api/types";
import { MachineBadges } from "../../components/badges";
import { Fold } from "../../components/Fold";
import { For } from "../../components/For";
import { Page, Section, Terms } from "../../components/layout";
import { ButtonLink, TextLink } from "../../components/links";
import { StateTerms, StatusCounts, Vulnerabilities } from "../../components/ObservedState";
import { Empty, Loaded } from "../../components/states";
import { formatBytes, formatTime } from "../../format";
import { EditMachine } from "./EditMachine";
import { MachineHistory, MachineRuns } from "./MachineHistory";
import { Observing } from "./Observing";
import { Offers } from "./Offers";
import { PolicySection } from "./PolicySection";
import { Removal } from "./Removal";
import { UpgradeNotice } from "./UpgradeNotice";
import { UseSection } from "./UseSection";

export function MachinePage() {
  const { machineId } = useParams({ from: "/machines/$machineId" });
  const isId = /^\d{1,9}$/.test(machineId);
  const machine = useQuery({ ...watchedMachineQuery(Number(machineId)), enabled: isId });
  if (!isId || (isRefusal(machine.error) && machine.error.status === 404))
    return (
      <Empty
        title="There is no machine at this address"
        action={<ButtonLink to="/machines">See all machines</ButtonLink>}
      />
    );
  return <Loaded query={machine}>{(found) => <MachineView machine={found} />}</Loaded>;
}

function sourceOfState({ state_from_file, state_at, last_seen_at, state_since }: MachineDetail) {
  if (state_from_file && state_at) return `As in a state file of ${formatTime(state_at)}`;
  if (last_seen_at) return state_since && `As observed since ${formatTime(state_since)}`;
  return "One of the states that came with its results. Each run’s trials show their own.";
}

function MachineView({ machine }: { machine: MachineDetail }) {
  const { facts, state, policy, catalogue } = machine;
  return (
    <Page
      title={machine.name}
      badges={<MachineBadges machine={machine} />}
      description={
        machine.last_seen_at
          ? `Agent ${machine.agent_version}, last heard ${formatTime(machine.last_seen_at)}`
          : (facts || state) &&
            `Known ${machine.state_from_file ? "from a state file" : "only from its results"}. With no agent, it cannot be measured from here.`
      }
      action={
        <Group gap="xs">
          <EditMachine machine={machine} />
          {isMeasurable(machine) && !machine.upgrade && (
            <For role="runner">
              <ButtonLink to="/runs/new" search={{ machines: [machine.name], find: true }} variant="light">
                Find what costs the most
              </ButtonLink>
              <ButtonLink to="/runs/new" search={{ machines: [machine.name] }}>
                Measure this machine
              </ButtonLink>
            </For>
          )}
        </Group>
      }
    >
      {machine.upgrade && <UpgradeNotice upgrade={machine.upgrade} />}
      {machine.last_seen_at && !machine.enrolled && (
        <Alert color="orange" role="status">
          Its agent was revoked or uninstalled, so it cannot be measured until it joins again.
        </Alert>
      )}
      {machine.held_by_run && (
        <Alert role="status">
          <TextLink to="/runs/$runId" params={{ runId: machine.held_by_run }} underline="always">
            A run
          </TextLink>{" "}
          holds this machine, and may have changed the state shown here. Other runs wait until the machine is shown to
          be restored.
        </Alert>
      )}
      {!facts && !state && (
        <Empty title="Nothing has been observed here">
          No agent has reported from this machine, so its facts and state are unknown and its results are unverified.
        </Empty>
      )}
      <UseSection machine={machine} />
      {facts && (
        <Section
          title="Facts"
          description={
            facts.guest &&
            !machine.host &&
            "This is a guest. Its host’s mitigations cost it too, and cannot be seen from here. If the host has an agent, name it."
          }
        >
          <Terms
            terms={{
              // Imported facts are partial: an empty text or a zero means unknown.
              CPU: facts.cpu_name || null,
              Vendor: facts.cpu_vendor || null,
              Microarchitecture: machine.microarchitecture,
              "Family / model / stepping": [facts.cpu_family, facts.cpu_model, facts.cpu_stepping]
                .map((part) => part ?? "unknown")
                .join(" / "),
              CPUs: facts.cpus || null,
              Memory: facts.memory_bytes ? formatBytes(facts.memory_bytes) : null,
              System: `${facts.system} ${facts.architecture}`.trim() || null,
              Distribution: facts.distribution || null,
              Hostname: facts.hostname || null,
              ...(machine.host && { Host: machine.host }),
              ...(catalogue?.running_guests && { "Running guests": catalogue.running_guests }),
              ...(machine.labels.length > 0 && { Labels: machine.labels.join(", ") }),
            }}
          />
        </Section>
      )}
      {state && (
        <Section title="State" description={sourceOfState(machine)}>
          <StateTerms state={state} />
          <StatusCounts state={state} />
          <Fold title="Each vulnerability, in plain words">
            <Vulnerabilities state={state} explained />
          </Fold>
        </Section>
      )}
      {policy && <Observing machine={machine} />}
      <MachineHistory name={machine.name} />
      <MachineRuns name={machine.name} />
      {policy && <PolicySection policy={policy} />}
      {catalogue && <Offers machine={machine} catalogue={catalogue} />}
      <Removal machine={machine} />
    </Page>
  );
}
