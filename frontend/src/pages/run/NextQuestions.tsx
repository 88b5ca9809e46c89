import { Group } from "@mantine/core";

import type { Run } from "../../api/types";
import { ButtonLink } from "../../components/links";
import { Loaded } from "../../components/states";
import { useView } from "../../views/useView";
import { ViewParts } from "../../views/ViewParts";
import { useRunView } from "./useRunView";

const QUESTIONS = {
  "/runs/$runId/attribution": "What costs what",
  "/runs/$runId/advice": "Which setting to take",
  "/runs/$runId/capacity": "How many machines",
} as const;

export function NextQuestions({ run, machine }: { run: Run; machine: string }) {
  const [{ baseline, skip }] = useRunView();
  return (
    <Group gap="xs" component="nav" aria-label="Next questions">
      {(Object.keys(QUESTIONS) as (keyof typeof QUESTIONS)[]).map((to) => (
        <ButtonLink
          key={to}
          to={to}
          params={{ runId: run.id }}
          search={to.endsWith("attribution") ? { machine, baseline, skip } : { machine }}
          size="xs"
          variant="light"
        >
          {QUESTIONS[to]}
        </ButtonLink>
      ))}
    </Group>
  );
}

export function FactorCharts({ run, machine }: { run: Run; machine: string }) {
  const query = useView("attribution", { run: run.id, machine, revision: String(run.revision) });
  return (
    <Loaded query={query}>{(view) => <ViewParts parts={view.parts?.filter((part) => "figure" in part)} />}</Loaded>
  );
}
