import { Badge, Box, Button, Flex, Group, Paper, Table, Text, Title } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import type { Chart } from "../api/types";
import { Note, WideTable } from "../components/layout";
import { AddressLink } from "../components/links";
import { Failure } from "../components/states";
import { usePages } from "../components/usePages";
import { formatDate } from "../format";
import { download, type Format, FORMATS } from "./downloads";
import { Plot } from "./Plot";

const MIN_CARD_WIDTH = 440;
const PADDING = 34;
const PAGE_ROWS = 100;

/** Lays cards out side by side where they fit. */
export function Cards({ children }: { children: ReactNode }) {
  return (
    <Flex wrap="wrap" gap="sm" align="flex-start">
      {children}
    </Flex>
  );
}

export function ChartCard({ chart, children }: { chart: Chart; children?: ReactNode }) {
  const [showsTable, setShowsTable] = useState(false);
  const saving = useMutation({ mutationFn: (format: Format) => download(chart, format) });
  // Only charts that share a scale stand side by side.
  const wide = showsTable || !chart.scale;
  const small = { size: "compact-xs", variant: "subtle" };
  return (
    <Paper
      component="figure"
      aria-label={[chart.title, chart.subtitle].filter(Boolean).join(", ")}
      m={0}
      p={{ base: "sm", xs: "md" }}
      miw={0}
      flex={`1 1 ${wide ? "100%" : `${Math.max(chart.min_width + PADDING, MIN_CARD_WIDTH)}px`}`}
    >
      <figcaption>
        <Group gap="xs">
          <Title order={2} miw={0}>
            {chart.title}
          </Title>
          {!chart.primary && <Badge color="gray">secondary, uncorrected</Badge>}
        </Group>
        <Note>{chart.subtitle}</Note>
      </figcaption>
      <Plot chart={chart} />
      <Group gap="0 12px" mt={4}>
        <Text c="dimmed" size="xs" flex="1 1 14rem">
          {chart.key}
        </Text>
        <Group gap={2} wrap="nowrap">
          <Button {...small} aria-expanded={showsTable} onClick={() => setShowsTable(!showsTable)}>
            Table
          </Button>
          {FORMATS.map((format) => (
            <Button
              key={format}
              {...small}
              aria-label={`Download as ${format.toUpperCase()}`}
              onClick={() => saving.mutate(format)}
            >
              {format.toUpperCase()}
            </Button>
          ))}
          <Box ml={children ? "xs" : 0} fz="xs">
            {children}
          </Box>
        </Group>
      </Group>
      {saving.error && <Failure title="Nothing was saved" error={saving.error} />}
      {showsTable && <ChartTable chart={chart} />}
    </Paper>
  );
}

function ChartTable({ chart }: { chart: Chart }) {
  const { shown, pager } = usePages(chart.rows, PAGE_ROWS, `Pages of the table of ${chart.title}`);
  const dated = chart.kind !== "history" && chart.rows.some((row) => row.measured_at);
  const hasCosts = chart.rows.some((row) => row.unit === "ratio");
  const head = [
    ...chart.headings,
    ...(hasCosts ? ["lost"] : []),
    chart.value_heading,
    "95% interval",
    "finding",
    "notes",
    ...(dated ? ["measured"] : []),
  ];
  return (
    <>
      <WideTable label={`Table of ${chart.title}`} head={head}>
        {shown.map((row, index) => (
          <Table.Tr key={index}>
            <Table.Td>{row.place}</Table.Td>
            <Table.Td>{row.series}</Table.Td>
            {hasCosts && <Table.Td className="nowrap">{row.drawn}</Table.Td>}
            <Table.Td className="nowrap" fw={600}>
              <AddressLink href={row.link}>{row.shown}</AddressLink>
            </Table.Td>
            <Table.Td className="nowrap">{row.interval}</Table.Td>
            <Table.Td>{row.finding}</Table.Td>
            <Table.Td c="dimmed">{row.caveats.join(", ")}</Table.Td>
            {dated && <Table.Td className="nowrap">{row.measured_at && formatDate(row.measured_at)}</Table.Td>}
          </Table.Tr>
        ))}
      </WideTable>
      {pager}
    </>
  );
}
