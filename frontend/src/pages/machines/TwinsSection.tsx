import { Badge, Code, Table, Text } from "@mantine/core";

import type { Inventory } from "../../api/inventory";
import { Note, Section, WideTable } from "../../components/layout";
import { TextLink } from "../../components/links";
import { count, formatSwitch } from "../../format";
import type { Filters } from "./filters";

type Group = Inventory["twins"]["groups"][number];

const READINESS: Record<NonNullable<Group["to_measure"]>["readiness"], string> = {
  allowed: "Its policy allows rebooting and weakening.",
  "not-allowed": "Its agent is not ready, or its policy does not allow it.",
  "no-agent": "It needs an agent first.",
};

/** Lists the groups of twins among the machines that match, and which few machines to measure. */
export function TwinsSection({ twins, filters }: { twins: Inventory["twins"]; filters: Filters }) {
  const { headline, groups, total_groups, ungrouped } = twins;
  return (
    <Section
      title="Twins"
      description="Machines with the same CPU, microcode, kernel and state, among those that match. A core is a logical CPU."
    >
      <Text size="sm" fw={600}>
        {headline}
      </Text>
      {groups.some((group) => group.to_measure) && (
        <Note>
          Measuring reboots a machine and weakens it for a while. mitigauge cannot tell whether that is safe for any of
          these.
        </Note>
      )}
      {groups.length > 0 && (
        <WideTable label="Groups of twins" head={["CPU", "Kernel and state", "Machines", "Cores", "To measure"]}>
          {groups.map((group) => (
            <Row key={group.id} group={group} filters={filters} />
          ))}
        </WideTable>
      )}
      {total_groups > groups.length && <Note>Not listed: {count(total_groups - groups.length, "smaller group")}.</Note>}
      {ungrouped > 0 && (
        <Note>In no group: {count(ungrouped, "machine")} whose state is cut, or lacks the CPU or the kernel.</Note>
      )}
    </Section>
  );
}

function describePlace({ guest }: Group): string {
  if (guest === null) return "may be a guest";
  return guest ? "guest" : "not a guest";
}

function describeArguments(group: Group) {
  if (group.arguments === null) return "arguments unknown";
  return group.arguments ? <Code>{group.arguments}</Code> : "no mitigation argument";
}

function Row({ group, filters }: { group: Group; filters: Filters }) {
  const { cores, machines_without_cores, to_measure } = group;
  return (
    <Table.Tr>
      <Table.Td>
        {group.cpu}
        <Text size="xs" c="dimmed">
          microcode {group.microcode ?? "unknown"} · {describePlace(group)}
        </Text>
      </Table.Td>
      <Table.Td>
        {group.kernel}
        <Text size="xs" c="dimmed">
          SMT {formatSwitch(group.smt)} · {describeArguments(group)}
        </Text>
      </Table.Td>
      <Table.Td className="nowrap">
        <TextLink to="/machines" search={{ ...filters, twins: group.id }}>
          {count(group.machines, "machine")}
        </TextLink>
      </Table.Td>
      <Table.Td>
        {cores === 0 ? "unknown" : `${machines_without_cores ? "at least " : ""}${cores.toLocaleString("en")}`}
      </Table.Td>
      <Table.Td>
        {group.measured && <Badge color="teal">one is measured</Badge>}
        {to_measure && (
          <>
            <TextLink to="/machines/$machineId" params={{ machineId: String(to_measure.id) }}>
              {`See ${to_measure.name}`}
            </TextLink>
            <Text size="xs" c="dimmed">
              {READINESS[to_measure.readiness]}
            </Text>
          </>
        )}
      </Table.Td>
    </Table.Tr>
  );
}
