import { Code, Grid, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useNavigate, useRouter, useSearch } from "@tanstack/react-router";
import { useEffect, useState } from "react";

import type { FoundMachines } from "../../api/types";
import { Page } from "../../components/layout";
import { Empty, Failure, Loaded, Loading } from "../../components/states";
import { obstaclesOn } from "../../settingOffers";
import { type Draft, readDraft } from "./draft";
import { HowMuch } from "./HowMuch";
import { MachineFields } from "./MachineFields";
import { Obstacles } from "./Obstacles";
import { OptionFields } from "./OptionFields";
import { Plan } from "./Plan";
import { QuestionFields } from "./QuestionFields";
import { questionOf, withoutReboots, withUsualWorkload } from "./questions";
import { chosenSides, hasLabels, namedMachines, requestFor } from "./request";
import { problemOf } from "./rules";
import { SettingFields } from "./SettingFields";
import { useEstimate } from "./useEstimate";
import { firstMachinesQuery, useMachines } from "./useMachines";
import { UseFields } from "./UseFields";
import { useOffers } from "./useOffers";
import { WorkloadFields } from "./WorkloadFields";

export function NewRunPage() {
  const machines = useQuery(firstMachinesQuery);
  return (
    <Page title="New run">
      <Loaded query={machines}>
        {(first) =>
          first.total > 0 ? (
            <Form first={first} />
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
    // The question is written down, or choosing a workload would make it look like the full form.
    const search = { ...draft, question: questionOf(draft), ...changes };
    setDraft(search);
    void navigate({ to: "/runs/new", search, replace: true, resetScroll: false });
  }
  return [draft, change] as const;
}

function Form({ first }: { first: FoundMachines }) {
  const [entered, change] = useDraft();
  const question = questionOf(entered);
  const machines = useMachines(first.machines, first.total, entered);
  const measurable = machines.known;
  // On a large fleet a name counts before its machine is found, so that no run starts without it.
  const named = machines.isPartial ? (entered.machines ?? []) : namedMachines(entered, measurable);
  const chosen = measurable.filter((machine) => named.includes(machine.name) || hasLabels(machine, entered));
  const hosts = measurable.filter(({ name }) => question === "chosen" && chosen.some((guest) => guest.host === name));
  const sides = chosenSides(entered, hosts.length > 0);
  const { loaded, offers, ...loading } = useOffers(chosen, hosts, sides);
  const failed = machines.failed ?? loading.failed;

  const draft = withUsualWorkload(entered, offers);
  const editing = { draft, change };
  const request = requestFor(draft, named, offers, sides);
  const unable = question === "all" ? loaded.filter((machine) => obstaclesOn(machine).length > 0) : [];
  const noneIsAble = unable.length > 0 && unable.length === loaded.length && !machines.labelledInAll;
  // The service leaves out a machine that only a label chose.
  const isBlocked = noneIsAble || unable.some(({ name }) => named.includes(name));
  const outlook = useEstimate(request, isBlocked ? "Choose a machine that can measure this." : problemOf(draft));
  const instead = withoutReboots(draft, offers);
  return (
    <>
      <QuestionFields {...editing} />
      <Grid>
        <Grid.Col span={{ base: 12, md: 8 }}>
          <Stack gap="sm">
            <MachineFields
              listed={machines.isPartial ? chosen : measurable}
              named={named}
              total={first.total}
              labels={first.labels}
              isSearched={machines.isPartial}
              labelledInAll={machines.labelledInAll}
              {...editing}
            />
            {failed && <Failure error={failed.error} retry={() => void failed.refetch()} />}
            {chosen.length > 0 && loaded.length === 0 && !failed && <Loading />}
            {unable.length > 0 && <Obstacles machines={unable} instead={instead && (() => change(instead))} />}
            {loaded.length > 0 && !noneIsAble && (
              <>
                {question === "use" && <UseFields {...editing} />}
                <WorkloadFields offers={offers.workloads} request={request} {...editing} />
                {question === "chosen" && (
                  <SettingFields
                    offers={offers}
                    hosts={hosts}
                    request={request}
                    estimate={outlook.estimate}
                    {...editing}
                  />
                )}
                <HowMuch screened={request.settings} {...editing} />
                <OptionFields offers={offers} {...editing} />
              </>
            )}
          </Stack>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Plan request={request} outlook={outlook} brief={question !== "chosen"} />
        </Grid.Col>
      </Grid>
    </>
  );
}
