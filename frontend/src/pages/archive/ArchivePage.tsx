import { Checkbox, Group, Paper } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useSearch } from "@tanstack/react-router";
import { useState } from "react";

import { isLive, runsQuery } from "../../api/runs";
import { meQuery } from "../../api/session";
import type { ListedRun } from "../../api/types";
import { DeleteRun } from "../../components/DeleteRun";
import { EditRun } from "../../components/EditRun";
import { For } from "../../components/For";
import { Note, Page } from "../../components/layout";
import { ButtonLink } from "../../components/links";
import { RunAgain } from "../../components/RunAgain";
import { RunTable } from "../../components/RunTable";
import { Empty, Loaded } from "../../components/states";
import { readersZone } from "../../format";
import { Examples } from "./Examples";
import { FilterFields } from "./FilterFields";

const PAGE_SIZE = 25;

export function ArchivePage() {
  const { page = 1, ...filters } = useSearch({ from: "/runs" });
  const me = useQuery({ ...meQuery, enabled: false }).data;
  const time_zone = filters.since || filters.until ? readersZone() : undefined;
  // Ask for one run more than fits, to learn whether there is another page.
  const runs = useQuery(runsQuery({ ...filters, time_zone, limit: PAGE_SIZE + 1, offset: (page - 1) * PAGE_SIZE }));
  const [ticked, setTicked] = useState<ListedRun[]>([]);
  const [a, b] = ticked.toSorted((one, other) => Date.parse(one.measured_at) - Date.parse(other.measured_at));

  function actions(run: ListedRun) {
    const others = ticked.filter((each) => each.id !== run.id);
    const checked = ticked.some((each) => each.id === run.id);
    return (
      <Group gap={6} wrap="nowrap">
        <Checkbox
          aria-label={`Compare ${run.name}`}
          checked={checked}
          onChange={() => setTicked(checked ? others : [...others.slice(-1), run])}
        />
        <EditRun run={run} size="compact-xs" />
        {!isLive(run) && <RunAgain run={run} size="compact-xs" />}
        <DeleteRun
          run={run}
          isOwnImport={run.kind === "imported" && run.author === me?.name}
          size="compact-xs"
          onDeleted={() => setTicked(others)}
        />
      </Group>
    );
  }

  return (
    <Page
      title="Archive"
      action={
        <Group gap="xs">
          {a && b ? (
            <ButtonLink to="/compare" search={{ a: a.id, b: b.id }} variant="default">
              Compare the two
            </ButtonLink>
          ) : (
            <Note>Tick {a ? "one more run" : "two runs"} to compare them.</Note>
          )}
          <For role="admin">
            <ButtonLink to="/runs/deleted" variant="default">
              Deleted runs
            </ButtonLink>
          </For>
          <For role="runner">
            <ButtonLink to="/runs/new">New run</ButtonLink>
          </For>
        </Group>
      }
    >
      <FilterFields filters={filters} />
      <Loaded query={runs}>
        {(found) => (
          <>
            {found.length > 0 ? (
              <Paper px="xs" aria-busy={runs.isPlaceholderData}>
                <RunTable runs={found.slice(0, PAGE_SIZE)} actions={actions} />
              </Paper>
            ) : (
              <NoRuns filtered={page > 1 || Object.values(filters).some(Boolean)} />
            )}
            {found.some((run) => run.is_example) && <Examples />}
            <Group>
              {page > 1 && (
                <ButtonLink to="/runs" search={{ ...filters, page: page - 1 }} variant="default">
                  Newer
                </ButtonLink>
              )}
              {found.length > PAGE_SIZE && (
                <ButtonLink to="/runs" search={{ ...filters, page: page + 1 }} variant="default">
                  Older
                </ButtonLink>
              )}
            </Group>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function NoRuns({ filtered }: { filtered: boolean }) {
  if (filtered) return <Empty title="No run matches" action={<ButtonLink to="/runs">Show every run</ButtonLink>} />;
  return (
    <Empty
      title="There are no runs yet"
      action={
        <ButtonLink to="/import" variant="default">
          Import results
        </ButtonLink>
      }
    />
  );
}
