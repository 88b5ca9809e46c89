import { Button, Group, Paper, Table, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { type ChangeEvent, useState } from "react";

import { api, unwrap } from "../../api/client";
import { Note, Page, WideTable } from "../../components/layout";
import { TextLink } from "../../components/links";
import { Loaded } from "../../components/states";
import { formatCode, formatTime } from "../../format";

const PAGE = 100;
const TYPING_MS = 300;

export function AuditPage() {
  const [typed, setTyped] = useState({ user: "", action: "", details: "" });
  const [filters] = useDebouncedValue(typed, TYPING_MS);
  const field = (name: keyof typeof typed) => ({
    value: typed[name],
    onChange: (event: ChangeEvent<HTMLInputElement>) => setTyped({ ...typed, [name]: event.currentTarget.value }),
    size: "xs",
    flex: "1 1 10rem",
    maxLength: 200,
  });
  const log = useInfiniteQuery({
    queryKey: ["audit", filters],
    queryFn: ({ pageParam: before }) =>
      unwrap(api.GET("/api/v1/audit", { params: { query: { ...filters, before, limit: PAGE } } })),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page[PAGE - 1]?.id,
    select: ({ pages }) => pages.flat(),
    placeholderData: keepPreviousData,
  });
  return (
    <Page title="Audit log" description="Who started, cancelled, excluded, deleted or changed what.">
      <Group gap="xs" maw={720} role="search">
        <TextInput label="User" placeholder="Part of a name" {...field("user")} />
        <TextInput label="Action" placeholder="Such as delete, or sign in" {...field("action")} />
        <TextInput label="Details" placeholder="Such as a machine’s name" {...field("details")} />
      </Group>
      <Loaded query={log}>
        {(entries) => (
          <Paper p="md">
            <WideTable label="Audit log" head={["When", "Who", "Action", "Details"]}>
              {entries.map(({ id, at, user, action, in_words, details }) => (
                <Table.Tr key={id}>
                  <Table.Td className="nowrap">{formatTime(at)}</Table.Td>
                  <Table.Td>{user ?? <i>the service</i>}</Table.Td>
                  <Table.Td miw={{ xs: 170 }}>
                    {in_words}
                    <Text size="xs" c="dimmed">
                      {action}
                    </Text>
                  </Table.Td>
                  <Table.Td style={{ overflowWrap: "anywhere" }}>
                    <Group gap="0 var(--mantine-spacing-md)">
                      {spelledOut(details).map(([name, value]) => (
                        <Detail key={name} {...{ name, value }} />
                      ))}
                    </Group>
                  </Table.Td>
                </Table.Tr>
              ))}
            </WideTable>
            {entries.length === 0 && <Note>Nothing matches.</Note>}
          </Paper>
        )}
      </Loaded>
      {log.hasNextPage && (
        <Button variant="default" w="fit-content" onClick={() => void log.fetchNextPage()}>
          Older
        </Button>
      )}
    </Page>
  );
}

/** Lists the details that have a value. A change is stored as JSON, so its fields are listed one by one. */
function spelledOut({ change, ...others }: Record<string, string>): [string, string][] {
  const fields = Object.entries({ ...others, ...(JSON.parse(change ?? "{}") as Record<string, unknown>) });
  return fields
    .filter(([name, value]) => value !== "" || !(name in others))
    .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
}

function Detail({ name, value }: { name: string; value: string }) {
  return (
    <Text component="span" inherit>
      <Text component="span" inherit c="dimmed">
        {formatCode(name)}{" "}
      </Text>
      {name === "run" ? (
        <TextLink to="/runs/$runId" params={{ runId: value }} underline="always">
          {value.slice(0, 8)}
        </TextLink>
      ) : (
        value
      )}
    </Text>
  );
}
