import { Button, type ButtonProps } from "@mantine/core";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";

import { amountOf } from "../amounts";
import { runQuery } from "../api/runs";
import { useMay } from "../api/session";
import type { NewRun, RunSummary } from "../api/types";
import { ALL_MITIGATIONS } from "../settingOffers";
import { asDraft } from "../workloadDrafts";
import { Failure } from "./states";

/**
 * Opens the new-run form, filled in from an earlier run. It starts nothing, so that the user sees the reboots and
 * agrees to them again.
 */
export function RunAgain({ run, ...look }: { run: RunSummary } & ButtonProps) {
  const navigate = useNavigate();
  const queryClient = useQueryClient();
  const opening = useMutation({
    mutationFn: async () => {
      const { again } = await queryClient.ensureQueryData(runQuery(run.id));
      if (again) await navigate({ to: "/runs/new", search: draftOf(again) });
    },
  });
  if (!useMay("runner") || run.kind !== "measured") return null;
  return (
    <>
      <Button variant="default" {...look} loading={opening.isPending} onClick={() => opening.mutate()}>
        Run again
      </Button>
      {opening.error && <Failure error={opening.error} />}
    </>
  );
}

/** Turns the request that would repeat a run into the query of the new-run form. */
function draftOf(again: NewRun) {
  const { machines, labels, workloads, settings, factors, baseline, name, mechanism } = again;
  const isCombined = (setting: string) => /[+:=]/.test(setting);
  const isOfAll = String(settings) === String(ALL_MITIGATIONS) && baseline === settings[0] && factors.length === 0;
  const ofUse = again.for_use ? ("use" as const) : undefined;
  return {
    question: isOfAll ? ("all" as const) : ofUse,
    use: again.for_use ?? undefined,
    machines,
    labels: labels.length > 0 ? labels : undefined,
    suite: again.suite ?? undefined,
    seed: again.seed ?? undefined,
    workloads: workloads.map(asDraft),
    settings: settings.filter((each) => !isCombined(each)),
    combined: settings.some(isCombined) ? settings.filter(isCombined) : undefined,
    factors: factors.length > 0 ? factors : undefined,
    find: again.find_costs || undefined,
    ...amountOf(again),
    minutes: again.budget_seconds ? Number((again.budget_seconds / 60).toFixed(3)) : undefined,
    baseline: baseline ?? undefined,
    blocks: !again.interleave || undefined,
    name: name ?? undefined,
    mechanism: mechanism ?? undefined,
    parallel: again.max_parallel ?? undefined,
  };
}
