import { Code, Grid, Stack } from "@mantine/core";
import { useQueries, useQuery } from "@tanstack/react-query";
import { useNavigate, useRouter, useSearch } from "@tanstack/react-router";
import { useEffect, useState } from "react";

import { machineQuery, machinesQuery } from "../../api/machines";
import { savedSettingsQuery } from "../../api/settings";
import type { Machine } from "../../api/types";
import { distinct } from "../../collections";
import { AmountFields } from "../../components/AmountFields";
import { Page, Section } from "../../components/layout";
import { Empty, Failure, Loaded, Loading } from "../../components/states";
import { type Draft, readDraft } from "./draft";
import { MachineFields } from "./MachineFields";
import { commonOffers } from "./offers";
import { OptionFields } from "./OptionFields";
import { Plan } from "./Plan";
import { needsPreview, Preview } from "../../components/Preview";
import { QuestionFields } from "./QuestionFields";
import { chosenSides, hasLabels, namedMachines, requestFor } from "./request";
import { SettingFields } from "./SettingFields";
import { useEstimate } from "./useEstimate";
import { WorkloadFields } from "./WorkloadFields";

export function NewRunPage() {
  const machines = useQuery({ ...machinesQuery, select: (all) => all.filter((machine) => machine.agent_version) });
  return (
    <Page
      title="New run"
      description="Each round visits every setting once, in a random order, and runs the workloads."
    >
      <Loaded query={machines}>
        {(measurable) =>
          measurable.length > 0 ? (
            <Form measurable={measurable} />
          ) : (
            <Empty title="There is no machine to measure">
              An admin gets the command that adds one under Machines, or from <Code>mitigauge add-machine</Code>. It
              appears here once it reports.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

/**
 * Keeps the form's draft in the address. The fields read a local copy, because the address changes a moment late and
 * that would move the caret.
 */
function useDraft() {
  const navigate = useNavigate();
  const [draft, setDraft] = useState<Draft>(useSearch({ from: "/runs/new" }));
  const router = useRouter();
  useEffect(
    () =>
      router.history.subscribe(({ action, location }) => {
        // Typing causes a REPLACE, which the draft already reflects. After a link or Back, reload it from the address.
        if (action.type === "REPLACE" || location.pathname !== "/runs/new") return;
        setDraft(readDraft(router.options.parseSearch(location.search)));
      }),
    [router],
  );
  function change(changes: Draft) {
    const search = { ...draft, ...changes };
    setDraft(search);
    void navigate({ to: "/runs/new", search, replace: true, resetScroll: false });
  }
  return [draft, change] as const;
}

function Form({ measurable }: { measurable: Machine[] }) {
  const [draft, change] = useDraft();
  const named = namedMachines(draft, measurable);
  const chosen = measurable.filter((machine) => named.includes(machine.name) || hasLabels(machine, draft));
  const hosts = measurable.filter(({ name }) => chosen.some((guest) => guest.host === name));
  const details = useQueries({ queries: distinct([...chosen, ...hosts]).map(({ id }) => machineQuery(id)) });
  const saved = useQuery(savedSettingsQuery);
  const failed = [...details, saved].find((query) => query.error);
  const detailsOf = (some: Machine[]) =>
    details.flatMap(({ data }) => (data && some.some(({ id }) => id === data.id) ? data : []));
  const loaded = detailsOf(chosen);

  const sides = chosenSides(draft, hosts.length > 0);
  const offers = commonOffers(loaded, { hosts: detailsOf(hosts), sides, saved: saved.data });
  const request = requestFor(draft, named, offers, sides);
  const outlook = useEstimate(request);
  const { estimate } = outlook;
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 8 }}>
        <Stack>
          <MachineFields measurable={measurable} named={named} draft={draft} change={change} />
          {failed && <Failure error={failed.error} retry={() => void failed.refetch()} />}
          {chosen.length > 0 && loaded.length === 0 && !failed && <Loading />}
          {loaded.length > 0 && (
            <>
              <WorkloadFields offers={offers.workloads} request={request} draft={draft} change={change} />
              <QuestionFields request={request} draft={draft} change={change} />
              {!draft.find && (
                <SettingFields offers={offers} hosts={hosts.map(({ name }) => name)} draft={draft} change={change} />
              )}
              {!draft.find && (
                <Section title="How much to measure">
                  <AmountFields amount={draft} change={change} />
                </Section>
              )}
              <OptionFields offers={offers} request={request} estimate={estimate} draft={draft} change={change} />
            </>
          )}
          {estimate && needsPreview(estimate) && <Preview estimate={estimate} upToDate={outlook.upToDate} />}
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 4 }}>
        <Plan request={request} outlook={outlook} />
      </Grid.Col>
    </Grid>
  );
}
