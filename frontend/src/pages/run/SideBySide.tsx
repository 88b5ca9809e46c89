import { Badge, Table } from "@mantine/core";

import type { StateRow } from "../../api/types";
import { WideTable } from "../../components/layout";

interface Props {
  label: string;
  sides: [string, string];
  rows: StateRow[];
  /** The label that unfolds the whole table. */
  summary: string;
}

/** Compares two states in a table. It shows the rows that differ, with the whole table folded below them. */
export function SideBySide({ label, sides, rows, summary }: Props) {
  const differing = rows.filter((row) => row.differs);
  const table = (name: string, shown: StateRow[]) => (
    <WideTable label={name} head={["", ...sides]}>
      {shown.map(({ name, texts, differs }) => (
        <Table.Tr key={name}>
          <Table.Td w={{ base: "100%", xs: "22%" }}>
            {name} {differs && <Badge color="red">differs</Badge>}
          </Table.Td>
          {texts.map((text, side) => (
            <Table.Td key={side} w={{ base: "100%", xs: "39%" }} ff="monospace" fz={13}>
              {text}
            </Table.Td>
          ))}
        </Table.Tr>
      ))}
    </WideTable>
  );
  return (
    <>
      {differing.length > 0 && table(`${label}: differences`, differing)}
      <details>
        <summary>{summary}</summary>
        {table(label, rows)}
      </details>
    </>
  );
}
