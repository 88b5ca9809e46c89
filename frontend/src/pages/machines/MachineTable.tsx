import "./matrix.css";

import { Badge, Group, Table, Text } from "@mantine/core";

import type { Inventory } from "../../api/inventory";
import type { Machine, Status } from "../../api/types";
import { MachineBadges } from "../../components/badges";
import { TextLink } from "../../components/links";
import { STATUS_COLOURS } from "../../components/ObservedState";
import { formatTime } from "../../format";

type Column = Inventory["vulnerabilities"][number];
type Kind = Status | "violation" | "not-reported";

const SIGNS: Record<Kind, { sign: string; words: string }> = {
  violation: { sign: "!", words: "violates its use" },
  vulnerable: { sign: "✕", words: "vulnerable" },
  partial: { sign: "◐", words: "partial" },
  unknown: { sign: "?", words: "unknown" },
  "not-reported": { sign: "…", words: "not reported" },
  mitigated: { sign: "✓", words: "mitigated" },
  "not-affected": { sign: "–", words: "not affected" },
};
const COLOURS: Record<Kind, string> = { ...STATUS_COLOURS, violation: "red", "not-reported": "violet" };

/** Shows machines by vulnerabilities, with a key to the signs. */
export function MachineTable({ machines, columns }: { machines: Machine[]; columns: Column[] }) {
  return (
    <>
      <div className="scrolls" role="group" aria-label="Machines by vulnerabilities" tabIndex={0}>
        <Table className="matrix" verticalSpacing={5}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Machine</Table.Th>
              <Table.Th>Use</Table.Th>
              <Table.Th className="nowrap">State seen</Table.Th>
              {columns.map(({ name, title }) => (
                <th key={name} className="matrix-narrow" title={title}>
                  <span>{name}</span>
                </th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {machines.map((machine) => (
              <Row key={machine.id} machine={machine} columns={columns} />
            ))}
          </Table.Tbody>
        </Table>
      </div>
      <Group gap="4px 14px" fz="xs" py="xs">
        {(Object.keys(SIGNS) as Kind[]).map((kind) => (
          <span key={kind}>
            <Sign kind={kind} /> {SIGNS[kind].words}
          </span>
        ))}
      </Group>
    </>
  );
}

function Row({ machine, columns }: { machine: Machine; columns: Column[] }) {
  const { id, name, cpu, state, state_at, held_by_run } = machine;
  return (
    <Table.Tr>
      <Table.Td className="matrix-machine">
        <Group gap="2px 6px">
          <TextLink to="/machines/$machineId" params={{ machineId: String(id) }} fw={600} miw={0}>
            {name}
          </TextLink>
          {machine.mitigations_off && <AlarmBadge>mitigations off</AlarmBadge>}
          <MachineBadges machine={machine} />
        </Group>
        <Text size="xs" c="dimmed">
          {[cpu !== "unknown" && cpu, state_at && state?.kernel].filter(Boolean).join(" · ")}
          {machine.last_seen_at && !machine.enrolled && " Its agent was revoked or uninstalled."}
        </Text>
        {held_by_run && (
          <TextLink to="/runs/$runId" params={{ runId: held_by_run }} fz="xs">
            A run holds this machine, and may have changed its state since
          </TextLink>
        )}
      </Table.Td>
      <Table.Td>
        <Group gap="2px 6px">
          {machine.use ?? (
            <Text inherit c="dimmed">
              undeclared
            </Text>
          )}
          {machine.verdict === "violates" && <AlarmBadge>violated</AlarmBadge>}
          {machine.verdict === "covers" && <Badge color="teal">covered</Badge>}
        </Group>
      </Table.Td>
      <Table.Td className="matrix-age">
        {state_at ? (
          <>
            <Group gap="2px 6px" title={formatTime(state_at)}>
              <span className="nowrap">{machine.state_age} ago</span>
              {machine.stale && <Badge color="orange">stale</Badge>}
            </Group>
            {machine.state_from_file && (
              <Text size="xs" c="dimmed">
                from a file
              </Text>
            )}
          </>
        ) : (
          "never"
        )}
      </Table.Td>
      {state_at
        ? columns.map((column) => <Cell key={column.name} machine={machine} column={column} />)
        : columns.length > 0 && (
            <Table.Td colSpan={columns.length} c="dimmed">
              No state outside a run is known.
            </Table.Td>
          )}
    </Table.Tr>
  );
}

function Cell({ machine, column }: { machine: Machine; column: Column }) {
  const report = machine.vulnerabilities[column.name];
  const violates = column.violations.some((name) => machine.violations.includes(name));
  const kind = violates ? "violation" : (report?.status ?? "not-reported");
  return (
    <td
      className="matrix-narrow"
      data-name={column.name}
      data-kind={kind}
      title={`${column.title}: ${report?.raw ?? "This kernel does not report it."}`}
    >
      <Sign kind={kind} label={SIGNS[kind].words} />
    </td>
  );
}

/** Shows a status as one character. Without a label it is only a decoration, as in the key. */
function Sign({ kind, label }: { kind: Kind; label?: string }) {
  const colour = `--mantine-color-${COLOURS[kind]}-light`;
  return (
    <span
      className="matrix-sign"
      data-kind={kind}
      style={kind === "violation" ? undefined : { color: `var(${colour}-color)`, background: `var(${colour})` }}
      {...(label ? { role: "img", "aria-label": label } : { "aria-hidden": true })}
    >
      {SIGNS[kind].sign}
    </span>
  );
}

function AlarmBadge({ children }: { children: string }) {
  return (
    <Badge color="red.9" variant="filled">
      {children}
    </Badge>
  );
}
