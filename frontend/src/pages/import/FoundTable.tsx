import { Badge, Table } from "@mantine/core";

import type { Found } from "../../api/types";
import { distinct, groupBy, sum } from "../../collections";
import { Note, Section, WideTable } from "../../components/layout";
import { usePages } from "../../components/usePages";
import { count, listBriefly } from "../../format";

const PAGE_SIZE = 12;
const HEAD = ["Machine", "Setting", "Workloads", "Results", "Samples", "State"];

export function FoundTable({ found, baseline }: { found: Found[]; baseline: string | null }) {
  const rows = groupBy(found, ({ machine, setting }) => JSON.stringify([machine, setting]));
  const { shown, pager } = usePages(rows, PAGE_SIZE, "Pages of settings");
  const totals = (["machine", "setting", "workload"] as const).map((noun) =>
    count(distinct(found.map((each) => each[noun])).length, noun),
  );
  return (
    <Section title="Found" description={listBriefly(totals)}>
      <WideTable label="Found" head={HEAD} minWidth={520}>
        {shown.map((row, index) => (
          <FoundRow key={index} row={row} isBaseline={row[0].setting === baseline} />
        ))}
      </WideTable>
      {pager}
      {found.some((each) => !each.verified) && (
        <Note>
          Unverified: no state file lies beside these results, so nothing shows that the setting was in force.
        </Note>
      )}
    </Section>
  );
}

function FoundRow({ row, isBaseline }: { row: [Found, ...Found[]]; isBaseline: boolean }) {
  const workloads = (some: Found[]) => listBriefly(some.map(({ workload }) => workload));
  const total = (field: "results" | "samples") => sum(row.map((each) => each[field])).toLocaleString("en");
  const unverified = row.filter((each) => !each.verified);
  return (
    <Table.Tr>
      <Table.Td>{row[0].machine}</Table.Td>
      <Table.Td fw={600}>
        {row[0].setting} {isBaseline && <Badge>baseline</Badge>}
      </Table.Td>
      <Table.Td>{workloads(row)}</Table.Td>
      <Table.Td>{total("results")}</Table.Td>
      <Table.Td>{total("samples")}</Table.Td>
      <Table.Td>
        {unverified.length > 0 ? <Badge color="orange">unverified</Badge> : <Badge color="teal">observed</Badge>}
        {unverified.length > 0 && unverified.length < row.length && ` for ${workloads(unverified)}`}
      </Table.Td>
    </Table.Tr>
  );
}
