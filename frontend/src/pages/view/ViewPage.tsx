import { Group, NativeSelect, Stack } from "@mantine/core";
import { useQueryClient } from "@tanstack/react-query";
import { useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { type ReactNode, useEffect } from "react";

import type { Choice, View } from "../../api/types";
import { type Choices, choicesIn, type ViewName, viewQuery } from "../../api/views";
import { Page } from "../../components/layout";
import { Loaded } from "../../components/states";
import { SaveView } from "../../views/SaveView";
import { useView } from "../../views/useView";
import { ReportButton, ViewAnswer, ViewParts } from "../../views/ViewParts";
import { Aliases } from "./Aliases";
import { afterChoosing, asSearch, unpinned } from "./choosing";
import { TypedChoice } from "./TypedChoice";

// The first two choices say what the page is about, so they are shown even if they have only one option.
const ALWAYS_SHOWN = 2;
// These choices name the two runs of the compare view. Their labels are long, so their fields are wider.
const COMPARED_RUNS = ["a", "b"];

export const OlapPage = () => <ViewPage name="olap" />;
export const OltpPage = () => <ViewPage name="oltp" />;
export const WorkloadsPage = () => <ViewPage name="workloads" />;
export const HistoryPage = () => <ViewPage name="history" />;
export const FigurePage = () => <ViewPage name="figure" />;
export const ComparePage = () => <ViewPage name="compare" />;
export const CrossCpuPage = () => <ViewPage name="cross-cpu" action={<Aliases />} />;
export const ComparisonPage = () => <PageOfRun name="comparison" />;
export const AttributionPage = () => <PageOfRun name="attribution" />;
export const AdvicePage = () => <PageOfRun name="advice" />;
export const CapacityPage = () => <PageOfRun name="capacity" />;

function PageOfRun({ name }: { name: ViewName }) {
  const { runId = "" } = useParams({ strict: false });
  return <ViewPage name={name} fixed={{ run: runId }} />;
}

function ViewPage({ name, fixed, action }: { name: ViewName; fixed?: Choices; action?: ReactNode }) {
  const asked = { ...choicesIn(useSearch({ strict: false })), ...fixed };
  const query = useView(name, asked);
  usePinning(name, asked, query.isPlaceholderData ? undefined : query.data);
  return (
    <Loaded query={query}>
      {(view) => (
        <Page
          title={view.title}
          description={view.subtitle}
          action={
            <Group gap="xs">
              {action}
              <SaveView name={name} choices={asked} view={view} />
              <ReportButton name={name} choices={asked} view={view} />
            </Group>
          }
        >
          <ChoiceFields asked={asked} offered={view.choices ?? []} waiting={query.isPlaceholderData} />
          <Stack opacity={query.isPlaceholderData ? 0.6 : 1} aria-busy={query.isPlaceholderData}>
            <ViewAnswer view={view} />
            <ViewParts parts={view.parts} />
          </Stack>
        </Page>
      )}
    </Loaded>
  );
}

/**
 * Writes every default choice into the address, so that a copied link shows the same view after newer results arrive.
 */
function usePinning(name: ViewName, asked: Choices, view: View | undefined) {
  const [navigate, queryClient] = [useNavigate(), useQueryClient()];
  useEffect(() => {
    const missing = view && !view.pending ? unpinned(asked, view.choices ?? []) : [];
    if (missing.length === 0) return;
    const pinned = { ...asked, ...Object.fromEntries(missing.map(({ name, value }) => [name, value])) };
    queryClient.setQueryData(viewQuery(name, pinned).queryKey, view);
    const search = (before: object) => ({ ...before, ...asSearch(missing) });
    void navigate({ to: ".", search, replace: true, resetScroll: false });
  });
}

function ChoiceFields({ asked, offered, waiting }: { asked: Choices; offered: Choice[]; waiting: boolean }) {
  const navigate = useNavigate();
  // Until the service answers, a field shows what was just chosen, so that a second change does not undo the first.
  const shown = offered.map((each) => (waiting ? { ...each, value: asked[each.name] ?? each.value } : each));
  if (shown.length === 0) return null;
  const choose = (choice: Choice, value: string) =>
    void navigate({ to: ".", search: afterChoosing(shown, choice, value), resetScroll: false });
  return (
    <Group gap="xs" align="flex-end" role="group" aria-label="Choices">
      {shown
        .filter((each, place) => place < ALWAYS_SHOWN || each.typed || each.options.length > 1)
        .map((choice) =>
          choice.typed ? (
            <TypedChoice key={choice.name} choice={choice} choose={(value) => choose(choice, value)} />
          ) : (
            <NativeSelect
              key={choice.name}
              size="xs"
              miw={90}
              maw={COMPARED_RUNS.includes(choice.name) ? 420 : 260}
              label={choice.label}
              data={choice.options}
              value={choice.value}
              onChange={(event) => choose(choice, event.currentTarget.value)}
            />
          ),
        )}
    </Group>
  );
}
