import { Table, Text } from "@mantine/core";

import type { Execution } from "../../api/types";
import { groupBy } from "../../collections";
import { WideTable } from "../../components/layout";
import { count, formatDuration, formatParams, formatPercent, formatSwitch, formatValue } from "../../format";
import { OutputLink } from "./OutputLink";

/** Lists the workloads of one trial, each with what was observed while it ran. */
export function Executions({ executions }: { executions: Execution[] }) {
  return (
    <WideTable
      label="Workloads"
      head={["Workload", "Process controls", "Thunks", "Conditions", "Outcome"]}
      minWidth={900}
    >
      {executions.map((execution) => (
        <Table.Tr key={execution.id}>
          <Table.Td maw={260}>
            <b>{execution.workload}</b>
            <Lines lines={[formatParams({ ...execution.params, ...execution.resolved }), execution.tool_version]} />
          </Table.Td>
          <Table.Td maw={320}>
            <Processes processes={execution.processes} />
          </Table.Td>
          <Table.Td>
            {execution.thunks ? count(execution.thunks.length, "thunk") : "not compiled here"}
            <Lines lines={execution.thunks ?? []} />
          </Table.Td>
          <Table.Td>
            <Lines lines={conditionsOf(execution)} />
          </Table.Td>
          <Table.Td maw={240}>
            {execution.status}
            {execution.seconds !== null && ` after ${formatDuration(execution.seconds)}`}
            <Lines lines={[execution.problem, ...usageOf(execution)]} />
            <OutputLink executionId={execution.id} />
          </Table.Td>
        </Table.Tr>
      ))}
    </WideTable>
  );
}

type Line = string | false | null | undefined;

function Lines({ lines }: { lines: Line[] }) {
  return lines.filter(Boolean).map((line, index) => (
    <Text key={index} size="xs" c="dimmed">
      {line}
    </Text>
  ));
}

function Processes({ processes }: Pick<Execution, "processes">) {
  if (processes.length === 0) return "no process observed";
  return groupBy(processes, ({ controls, raw, seccomp, container }) =>
    JSON.stringify([controls, raw, seccomp, container]),
  ).map((alike, index) => {
    const { seccomp, container } = alike[0];
    const controls = Object.entries(alike[0].controls).map(([name, value]) => `${name} ${value}`);
    if (seccomp) controls.push(`seccomp ${seccomp}`);
    if (container != null) controls.push(container ? "in a container" : "no container");
    const raw = Object.entries(alike[0].raw).map(([name, text]) => `“${name}: ${text}”`);
    return (
      <div key={index}>
        {controls.join(", ")}
        <Lines
          lines={[
            `in ${alike.map((kind) => `${kind.count} × ${kind.name}`).join(", ")}`,
            raw.length > 0 && `The kernel says ${raw.join(" and ")}`,
          ]}
        />
      </div>
    );
  });
}

function conditionsOf({ conditions }: Execution): Line[] {
  if (!conditions) return ["not recorded"];
  const { other_load, steal_fraction, governor, turbo, throttle_events, on_battery } = conditions;
  return [
    `other load ${other_load == null ? "unknown" : `${other_load.toFixed(2)} cores`}`,
    `steal time ${steal_fraction == null ? "unknown" : formatPercent(steal_fraction)}`,
    `governor ${governor ?? "unknown"}`,
    `turbo ${formatSwitch(turbo)}`,
    throttle_events ? `throttled ${count(throttle_events, "time")}` : null,
    on_battery && "on battery",
  ];
}

function usageOf({ usage, method }: Execution): Line[] {
  if (!usage) return [];
  return [
    `CPU: ${formatValue(usage.user_seconds, "s")} user, ${formatValue(usage.system_seconds, "s")} system`,
    ...(usage.by_role ?? []).map(({ role, name, user_seconds, system_seconds, elapsed_seconds }) => {
      const cores = (user_seconds + system_seconds) / elapsed_seconds;
      return `${name}, the ${role}: ${cores.toFixed(2)} cores`;
    }),
    ratesOf(usage.rates, method?.sliced ?? false),
  ];
}

const EVENTS = [
  ["syscalls", "system calls"],
  ["context_switches", "context switches"],
  ["page_faults", "page faults"],
  ["interrupts", "interrupts"],
  ["vm_exits", "VM exits"],
] as const;

/** Leaves out what was not counted, and the VM exits of a machine that had none. */
function ratesOf(rates: NonNullable<Execution["usage"]>["rates"], tookTurns: boolean): Line {
  const figures = EVENTS.flatMap(([name, label]) => {
    const rate = rates?.[name];
    return rate == null || (name === "vm_exits" && rate === 0) ? [] : [`${formatValue(Math.round(rate))} ${label}`];
  });
  const whose = tookTurns ? "on the whole machine, for all settings together" : "on the whole machine";
  return figures.length > 0 && `In a second, ${whose}: ${figures.join(", ")}`;
}
