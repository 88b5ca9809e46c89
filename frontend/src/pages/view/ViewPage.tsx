import { Group, Stack } from "@mantine/core";
import { useQueryClient } from "@tanstack/react-query";
import { useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { type ReactNode, useEffect } from "react";

import type { View } from "../../api/types";
import { type Choices, choicesIn, type ViewName, viewQuery } from "../../api/views";
import { Page } from "../../components/layout";
import { Loaded } from "../../components/states";
import { SaveView } from "../../views/SaveView";
import { useView } from "../../views/useView";
import { ReportButton, ViewAnswer, ViewParts } from "../../views/ViewParts";
import { Aliases } from "./Aliases";
import { ChoiceFields } from "./ChoiceFields";
import { asSearch, unpinned } from "./choosing";

export const ExamplesPage = () => <ViewPage name="examples" />;
export const OlapPage = () => <ViewPage name="olap" />;
export const OltpPage = () => <ViewPage name="oltp" />;
export const WorkloadsPage = () => <ViewPage name="workloads" />;
export const HistoryPage = () => <ViewPage name="history" />;
export const FigurePage = () => <ViewPage name="figure" />;
export const ComparePage = () => <ViewPage name="compare" />;
export const EstimatePage = () => <ViewPage name="estimate" />;
export const FleetCostPage = () => <ViewPage name="fleet-cost" />;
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
            <Group gap={6} className="actions">
              {action}
              <SaveView name={name} choices={asked} view={view} />
              {Boolean(view.parts?.length) && <ReportButton name={name} choices={asked} />}
            </Group>
          }
        >
          <ChoiceFields asked={asked} offered={view.choices ?? []} waiting={query.isPlaceholderData} />
          <Stack gap="sm" opacity={query.isPlaceholderData ? 0.6 : 1} aria-busy={query.isPlaceholderData}>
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
