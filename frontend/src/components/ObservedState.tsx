import { Badge, Code, Group, Table, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { vulnerabilitiesQuery } from "../api/machines";
import type { State, Status } from "../api/types";
import { formatSwitch } from "../format";
import { Note, Terms, WideTable } from "./layout";

// The statuses are shown in this order, the worst first.
export const STATUS_COLOURS: Record<Status, string> = {
  vulnerable: "red",
  partial: "orange",
  unknown: "violet",
  mitigated: "teal",
  "not-affected": "gray",
};

function byStatus(state: State) {
  const all = Object.entries(state.vulnerabilities)
    .map(([name, each]) => ({ name, ...each }))
    .toSorted((a, b) => a.name.localeCompare(b.name));
  return Object.entries(STATUS_COLOURS)
    .map(([status, colour]) => ({ status, colour, members: all.filter((each) => each.status === status) }))
    .filter(({ members }) => members.length > 0);
}

export function StatusCounts({ state }: { state: State }) {
  const groups = byStatus(state);
  if (groups.length === 0) return <Note>The kernel reports on no vulnerability.</Note>;
  return (
    <Group gap={6}>
      {groups.map(({ status, colour, members }) => (
        <Badge key={status} color={colour} title={members.map((each) => each.name).join(", ")}>
          {members.length} {status}
        </Badge>
      ))}
    </Group>
  );
}

export function StateTerms({ state }: { state: State }) {
  return (
    <Terms
      terms={{
        Kernel: state.kernel,
        Microcode: state.microcode,
        PTI: formatSwitch(state.pti),
        PCID: formatSwitch(state.pcid),
        SMT: formatSwitch(state.smt),
      }}
    />
  );
}

const MEANINGS: Record<Status, string> = {
  vulnerable: "Open to this:",
  partial: "Guarded against this, except for a hole that the kernel names:",
  unknown: "The kernel cannot tell whether it is open to this:",
  mitigated: "Guarded against this:",
  "not-affected": "The kernel finds this CPU not affected.",
};

export function Vulnerabilities({ state, explained = false }: { state: State; explained?: boolean }) {
  const groups = byStatus(state);
  const knobs = Object.entries(state.knobs ?? {});
  const { data: explanations } = useQuery({ ...vulnerabilitiesQuery, enabled: explained });
  const head = ["Vulnerability", "Status", ...(explained ? ["In plain words"] : []), "Raw text"];
  return (
    <>
      {groups.length > 0 && (
        <WideTable label="Vulnerabilities" head={head}>
          {groups.flatMap(({ colour, members }) =>
            members.map(({ name, status, raw }) => {
              const known = explained ? explanations?.find((each) => each.name === name) : undefined;
              return (
                <Table.Tr key={name}>
                  <Table.Td>
                    {known?.title ?? name}
                    {known && (
                      <Text size="xs" c="dimmed" maw={300}>
                        {[name, ...known.cves].join(", ")}
                      </Text>
                    )}
                  </Table.Td>
                  <Table.Td>
                    <Badge color={colour}>{status}</Badge>
                  </Table.Td>
                  {explained && (
                    <Table.Td w={{ xs: "36%" }}>
                      {known
                        ? `${MEANINGS[status]} ${status === "not-affected" ? "" : known.risk}`
                        : explanations && "This version has no description of it."}
                    </Table.Td>
                  )}
                  <Table.Td ff="monospace" fz={13}>
                    {raw}
                  </Table.Td>
                </Table.Tr>
              );
            }),
          )}
        </WideTable>
      )}
      {state.cmdline && (
        <Note>
          Kernel arguments: <Code>{state.cmdline}</Code>
        </Note>
      )}
      {knobs.length > 0 && (
        <Note>
          Knobs: <Code>{knobs.map(([name, value]) => `${name}=${value}`).join(" ")}</Code>
        </Note>
      )}
    </>
  );
}
