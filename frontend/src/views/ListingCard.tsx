import { Box, Code, Paper, Table, Text } from "@mantine/core";

import type { Entry, Listing } from "../api/types";
import { Fold } from "../components/Fold";
import { Note, Section, WideTable } from "../components/layout";
import { AddressLink } from "../components/links";
import { Prose } from "../components/Prose";
import { TextFile } from "../components/TextFile";
import { TrialExclusion } from "../components/TrialExclusion";

const LONGEST_UNBROKEN = 12;

export function ListingCard({ listing }: { listing: Listing }) {
  const { title, note, text, rows = [], head = [] } = listing;
  const table = rows.length > 0 && (
    <WideTable label={title} head={rows.some((row) => row.trial) ? [...head, "Change"] : head}>
      {rows.map(({ entries, trial }, index) => (
        <Table.Tr key={index}>
          {entries.map((entry, column) => (
            <Table.Td
              key={column}
              className={entry.text.length <= LONGEST_UNBROKEN && !entry.folded ? "nowrap" : undefined}
            >
              <Cell entry={entry} />
            </Table.Td>
          ))}
          {trial && (
            <Table.Td>
              <TrialExclusion {...trial} />
            </Table.Td>
          )}
        </Table.Tr>
      ))}
    </WideTable>
  );
  const content = (
    <>
      {text && listing.file_name && <TextFile name={listing.file_name} text={text} />}
      {text && !listing.file_name && (
        <Code block tabIndex={0}>
          {text}
        </Code>
      )}
      {table}
    </>
  );
  if (listing.folded) {
    return (
      <Paper component="section" w="100%" px="md" py="xs" aria-label={title}>
        <Fold title={title}>
          {note && <Note>{note}</Note>}
          {content}
        </Fold>
      </Paper>
    );
  }
  return (
    <Box w="100%">
      <Section title={title} description={note}>
        {content}
      </Section>
    </Box>
  );
}

function Cell({ entry }: { entry: Entry }) {
  if (entry.link) return <AddressLink href={entry.link}>{entry.text}</AddressLink>;
  if (!entry.folded) return <Prose>{entry.text}</Prose>;
  return (
    <details>
      <summary>{entry.text}</summary>
      <Text ff="monospace" fz={12} maw={320}>
        {entry.folded}
      </Text>
    </details>
  );
}
