import { Badge, Group, SegmentedControl, Table, Text, TextInput } from "@mantine/core";
import { useState } from "react";

import type { FileAccount } from "../api/types";
import { count, formatParams } from "../format";
import { holdsWords } from "../matching";
import { Note, Section, WideTable } from "./layout";
import { Prose } from "./Prose";
import { usePages } from "./usePages";

const PAGE_SIZE = 25;
const COLOURS: Record<FileAccount["status"], string> = { failed: "red", read: "teal", skipped: "gray" };
const STATUSES = Object.keys(COLOURS);

/** Lists every file of an import, and whether it was read, was skipped or failed. Failed files come first. */
export function FileAccounts({ files }: { files: FileAccount[] }) {
  const [status, setStatus] = useState("all");
  const [part, setPart] = useState("");
  const matches = holdsWords(part);
  const matching = files.filter(({ path }) => matches(path));
  const withStatus = (wanted: string) => matching.filter((file) => wanted === "all" || file.status === wanted);
  const listed = status === "all" ? STATUSES.flatMap(withStatus) : withStatus(status);
  const { shown, pager, turnTo } = usePages(listed, PAGE_SIZE, "Pages of files");
  return (
    <Section title="Files">
      <Group gap="xs">
        <SegmentedControl
          size="xs"
          aria-label="Status"
          data={["all", ...STATUSES].map((value) => ({
            value,
            label: `${withStatus(value).length.toLocaleString("en")} ${value === "all" ? "in all" : value}`,
          }))}
          value={status}
          onChange={(chosen) => {
            setStatus(chosen);
            turnTo(1);
          }}
        />
        <TextInput
          size="xs"
          flex="0 1 20rem"
          aria-label="Part of a path"
          placeholder="Part of a path"
          value={part}
          onChange={(event) => {
            setPart(event.currentTarget.value);
            turnTo(1);
          }}
        />
      </Group>
      {shown.length === 0 ? (
        <Note>There is no such file.</Note>
      ) : (
        <WideTable label="Files" head={["Path", "Status", "Format", "Outcome"]} minWidth={820}>
          {shown.map((file, index) => (
            <FileRow key={index} file={file} />
          ))}
        </WideTable>
      )}
      {pager}
    </Section>
  );
}

function FileRow({ file }: { file: FileAccount }) {
  const { path, status, format, cause, line, results, placeholders = {} } = file;
  return (
    <Table.Tr>
      <Table.Td w={{ xs: "46%" }} ff="monospace" fz={13} style={{ overflowWrap: "anywhere" }}>
        {path}
      </Table.Td>
      <Table.Td>
        <Badge color={COLOURS[status]}>{status}</Badge>
      </Table.Td>
      <Table.Td className="nowrap">{format}</Table.Td>
      <Table.Td w={{ xs: "38%" }} style={{ overflowWrap: "anywhere" }}>
        {results > 0 && <div>{count(results, "result")}</div>}
        {cause && <Prose>{line ? `line ${line}: ${cause}` : cause}</Prose>}
        <Text size="xs" c="dimmed">
          {formatParams(placeholders)}
        </Text>
      </Table.Td>
    </Table.Tr>
  );
}
