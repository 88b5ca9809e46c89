import { Group, Title } from "@mantine/core";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef } from "react";

import { alarmsQuery } from "../../api/alarms";
import { runsQuery } from "../../api/runs";
import { For } from "../../components/For";
import { Note, Page } from "../../components/layout";
import { ButtonLink, TextLink } from "../../components/links";
import { Loaded } from "../../components/states";
import { count, listBriefly } from "../../format";
import { useView } from "../../views/useView";
import { ReportButton, ViewAnswer, ViewParts } from "../../views/ViewParts";
import { featured } from "./featured";
import { FeaturedRun } from "./FeaturedRun";
import { FirstRun } from "./FirstRun";
import { ThisMachine } from "./ThisMachine";

const MOST_LIVE = 1000;

export function OverviewPage() {
  const view = useView("overview", {});
  const live = useQuery(runsQuery({ live: true, limit: MOST_LIVE })).data;
  const newest = useQuery(runsQuery({ live: false, limit: 1 })).data;
  useRefreshViewsOnChange(live && newest && `${live.length} ${newest[0]?.id}`);
  const runs = featured(live ?? [], newest ?? []).map((run) => <FeaturedRun key={run.id} summary={run} />);
  const ownNewest = newest?.find((run) => !run.is_example);
  const hasFigures = Boolean(view.data?.run_ids?.length);
  // Live runs go above the results only while there are none, as on a first visit.
  const runsFirst = Boolean(live?.length) && !hasFigures;
  return (
    <Page
      title={view.data?.is_first_visit ? "This machine" : "Overview"}
      description={view.data?.is_first_visit ? undefined : view.data?.subtitle}
      action={
        <Group gap={6} className="actions">
          {hasFigures && <ReportButton name="overview" choices={{}} />}
          <For role="runner">
            <ButtonLink to="/runs/new" variant={view.data?.is_first_visit ? "default" : "filled"}>
              New run
            </ButtonLink>
          </For>
        </Group>
      }
    >
      <Loaded query={view}>
        {(found) => (
          <>
            {found.is_first_visit && <ThisMachine />}
            {runsFirst && runs}
            {found.is_first_visit && !runsFirst && ownNewest && (
              <div>
                <Title order={2}>What has been found so far</Title>
                <Note>
                  {hasFigures
                    ? `${found.subtitle}. These protections come on top of those that are on now.`
                    : `${ownNewest.name}, on ${listBriefly(ownNewest.machines)}.`}
                </Note>
              </div>
            )}
            {hasFigures || found.pending || !ownNewest ? (
              !runsFirst && <ViewAnswer view={found} />
            ) : (
              <FirstRun runId={ownNewest.id} />
            )}
            <ViewParts parts={found.parts} />
            {live && <CurrentActivity live={live.length} />}
            {!runsFirst && runs}
          </>
        )}
      </Loaded>
    </Page>
  );
}

/**
 * Fetches the views again whenever `fingerprint` changes. Views are not polled, so this makes them follow the lists of
 * runs, which are.
 */
function useRefreshViewsOnChange(fingerprint: string | undefined) {
  const queryClient = useQueryClient();
  const seen = useRef(fingerprint);
  useEffect(() => {
    if (seen.current && fingerprint !== seen.current) void queryClient.invalidateQueries({ queryKey: ["view"] });
    seen.current = fingerprint;
  }, [fingerprint, queryClient]);
}

function CurrentActivity({ live }: { live: number }) {
  // This only reads the cache, since `AlarmBanner` already polls the alarms and names the machines.
  const { data: alarms, isError } = useQuery({ ...alarmsQuery, enabled: false });
  const weakened = alarms?.filter((each) => each.may_be_weakened).length;
  return (
    <Note>
      {live > 0 ? (
        <TextLink to="/runs" search={{ live: true }} underline="always">
          {count(live, "run")} under way or waiting.
        </TextLink>
      ) : (
        "Nothing is running."
      )}{" "}
      {!isError && weakened === 0 && "No machine is weakened by a run now."}
      {Boolean(weakened) && `${count(weakened ?? 0, "machine")} may be weakened now: see the banner above.`}
    </Note>
  );
}
