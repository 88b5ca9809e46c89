import { Box, Group, Paper, SimpleGrid, Stack, Table, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { type ReactNode, useId } from "react";

/** The indent, in pixels, that lines text up with a checkbox's label. */
export const CHECKBOX_INDENT = 32;

interface Titled {
  title: string;
  description?: ReactNode;
  children: ReactNode;
}

export function Page({
  title,
  badges,
  description,
  action,
  children,
}: Titled & { badges?: ReactNode; action?: ReactNode }) {
  useDocumentTitle(`${title} · mitigauge`);
  return (
    <Stack gap="sm">
      <Group justify="space-between" align="flex-start" gap="xs">
        <Box miw={0} flex="1 1 12rem">
          <Group gap="xs">
            <Title miw={0}>{title}</Title>
            {badges}
          </Group>
          {description && (
            <Text c="dimmed" size="sm" mt={2}>
              {description}
            </Text>
          )}
        </Box>
        {action}
      </Group>
      {children}
    </Stack>
  );
}

export function Section({ title, description, children }: Titled) {
  const heading = useId();
  return (
    <Paper component="section" p="md" aria-labelledby={heading}>
      <Title order={2} id={heading}>
        {title}
      </Title>
      {description && <Note>{description}</Note>}
      <Stack mt="sm" gap="sm">
        {children}
      </Stack>
    </Paper>
  );
}

export function Note({ children }: { children: ReactNode }) {
  return (
    <Text c="dimmed" size="sm">
      {children}
    </Text>
  );
}

/**
 * Shows a table that scrolls sideways, by keyboard too, when it does not fit. On a phone, each row becomes a
 * block instead, in which every cell follows its heading.
 */
export function WideTable(props: { label: string; head: string[]; minWidth?: number; children: ReactNode }) {
  // The style sheet puts these before the cells. JSON's quoting is also that of CSS.
  const headings = props.head.map((name, column) => [`--heading-${column + 1}`, name ? JSON.stringify(name) : "none"]);
  return (
    <div className="scrolls" role="group" aria-label={props.label} tabIndex={0}>
      <Table className="wraps" style={Object.fromEntries(headings)} miw={{ xs: props.minWidth ?? 640 }}>
        <Table.Thead>
          <Table.Tr>
            {props.head.map((name) => (
              <Table.Th key={name} className="nowrap">
                {name}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>{props.children}</Table.Tbody>
      </Table>
    </div>
  );
}

/** Shows labelled values in a grid. A missing value reads "unknown". */
export function Terms({ terms }: { terms: Record<string, ReactNode> }) {
  return (
    <SimpleGrid component="dl" m={0} cols={{ base: 2, sm: 3, md: 5 }} verticalSpacing="sm">
      {Object.entries(terms).map(([name, value]) => (
        <div key={name}>
          <Text component="dt" size="xs" c="dimmed">
            {name}
          </Text>
          <Text component="dd" size="sm">
            {value ?? "unknown"}
          </Text>
        </div>
      ))}
    </SimpleGrid>
  );
}
