import { Alert, Code, Table, Text } from "@mantine/core";
import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { isMeasurable } from "../../api/machines";
import type { components } from "../../api/schema";
import { queryClient } from "../../api/session";
import type { MachineDetail } from "../../api/types";
import { distinct } from "../../collections";
import { CommandLine } from "../../components/CommandLine";
import { Fold } from "../../components/Fold";
import { For } from "../../components/For";
import { Form } from "../../components/Form";
import { Note, Section, Terms, WideTable } from "../../components/layout";
import { TextLink } from "../../components/links";
import { ObservationSeconds, USUAL_SECONDS } from "../../components/ObservationSeconds";
import { Prose } from "../../components/Prose";
import { Loaded } from "../../components/states";
import { formatDuration, formatPercent, formatTime, formatValue, listBriefly } from "../../format";

type Request = components["schemas"]["RequestView"];
type Observation = components["schemas"]["RateObservation"];
type Group = components["schemas"]["GroupRates"];

const PENDING_MS = 2_000;
const RESTING_MS = 30_000;
const FIRST_GROUPS = 8;
const RATES = {
  syscalls: "System calls",
  context_switches: "Context switches",
  page_faults: "Page faults",
  interrupts: "Interrupts",
  vm_exits: "VM exits",
  kernel_cpus: "CPU seconds in the kernel",
  busy_cpus: "CPU seconds in all",
};
const KEYS = Object.keys(RATES) as (keyof typeof RATES)[];

const isPending = (request?: Request | null) => request?.stage === "waiting" || request?.stage === "observing";

const ratesQuery = (name: string) =>
  queryOptions({
    queryKey: ["rates", name],
    queryFn: () => unwrap(api.GET("/api/v1/rates", { params: { query: { machine: [name] } } })),
    refetchInterval: ({ state }) => (isPending(state.data?.[0]?.request) ? PENDING_MS : RESTING_MS),
  });

/** Starts an observation of the machine, and shows the newest. */
export function Observing({ machine }: { machine: MachineDetail }) {
  const isAllowed = machine.policy?.allow_observing;
  return (
    <Section
      title="Rates"
      description="How often this machine enters the kernel in its everyday work. Counting runs no workload, and changes nothing."
    >
      <Loaded query={useQuery(ratesQuery(machine.name))}>
        {([found]) => (
          <>
            {found?.request && <RequestNotice request={found.request} />}
            {found?.observation && found.ended_at ? (
              <>
                <Rates observation={found.observation} endedAt={found.ended_at} />
                <TextLink to="/estimate" search={{ machine: machine.name }} fz="sm">
                  What mitigations are estimated to cost at these rates
                </TextLink>
              </>
            ) : (
              <Note>It has not been observed yet.</Note>
            )}
            {isAllowed && isMeasurable(machine) && !machine.upgrade && !isPending(found?.request) && (
              <For role="runner">
                <Start name={machine.name} />
              </For>
            )}
          </>
        )}
      </Loaded>
      {!isAllowed && (
        <>
          <Text size="sm">
            The agent observes nothing until root sets this in <Code>/etc/mitigauge/policy.toml</Code> there. It allows
            no reboot.
          </Text>
          <CommandLine>allow_observing = true</CommandLine>
        </>
      )}
    </Section>
  );
}

function Start({ name }: { name: string }) {
  const [seconds, setSeconds] = useState(USUAL_SECONDS);
  const starting = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/observations", { body: { machines: [name], labels: [], seconds } })),
    onSuccess: () => queryClient.invalidateQueries(ratesQuery(name)),
  });
  return (
    <Form sending={starting} label="Observe" failed="No observation was started">
      <ObservationSeconds initial={seconds} change={setSeconds} />
    </Form>
  );
}

function RequestNotice({ request: { stage, seconds, since, problem } }: { request: Request }) {
  if (stage === "finished") return null;
  const words = {
    waiting: `An observation of ${seconds} s is waiting for the agent, or for a run to end.`,
    observing: `The agent is counting for ${seconds} s, since ${formatTime(since)}.`,
    failed: `The last observation failed on ${formatTime(since)}. ${problem}`,
  };
  return (
    <Alert color={stage === "failed" ? "orange" : undefined} role="status">
      <Prose>{words[stage]}</Prose>
    </Alert>
  );
}

function Rates({ observation, endedAt }: { observation: Observation; endedAt: string }) {
  const { seconds, rates, groups = [], uncounted = {}, sampled_share: share } = observation;
  return (
    <>
      <Text size="sm">
        In each second, on average over {formatDuration(seconds)} until {formatTime(endedAt)}.
        {typeof share === "number" &&
          share < 0.9 &&
          ` System calls were counted for ${formatPercent(share)} of that time.`}
      </Text>
      <Terms terms={Object.fromEntries(KEYS.map((key) => [RATES[key], formatRate(rates[key])]))} />
      {groups.length === 0 && !uncounted.groups && <Note>The agent found no service or container at work.</Note>}
      {groups.length > 0 && <Groups label="What enters the kernel most" groups={groups.slice(0, FIRST_GROUPS)} />}
      {groups.length > FIRST_GROUPS && (
        <Fold title={`${groups.length - FIRST_GROUPS} more`}>
          <Groups label="The other services and containers" groups={groups.slice(FIRST_GROUPS)} />
        </Fold>
      )}
      {distinct(Object.values(uncounted)).map((reason) => {
        const names = Object.keys(uncounted).filter((key) => uncounted[key] === reason);
        return (
          <Note key={reason}>
            Not counted: {listBriefly(names.map(nameOf), names.length)}. <Prose>{reason}</Prose>
          </Note>
        );
      })}
    </>
  );
}

function Groups({ label, groups }: { label: string; groups: Group[] }) {
  const counted = KEYS.filter((key) => groups.some(({ rates }) => typeof rates[key] === "number"));
  return (
    <WideTable label={label} head={["Service or container", ...counted.map((key) => RATES[key])]}>
      {groups.map(({ name, kind, rates }, place) => (
        <Table.Tr key={place}>
          <Table.Td style={{ overflowWrap: "anywhere" }}>
            {name}
            {kind === "container" && " (container)"}
          </Table.Td>
          {counted.map((key) => (
            <Table.Td key={key}>{formatRate(rates[key])}</Table.Td>
          ))}
        </Table.Tr>
      ))}
    </WideTable>
  );
}

function formatRate(rate?: number | null): string {
  return typeof rate === "number" ? formatValue(Number(rate.toFixed(rate < 10 ? 2 : 0))) : "not counted";
}

/** Names a key of `uncounted` in the middle of a sentence. */
function nameOf(key: string): string {
  const rate = key.replace(/^groups\./, "");
  const names: Partial<Record<string, string>> = { ...RATES, groups: "Services" };
  const name = (names[rate] ?? rate).replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
  return rate === key ? name : `${name} by service`;
}
