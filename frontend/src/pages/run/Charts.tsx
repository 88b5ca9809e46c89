import type { Chart, Run } from "../../api/types";
import { Cards, ChartCard } from "../../charts/ChartCard";
import { groupBy } from "../../collections";
import { TextLink } from "../../components/links";
import { Empty } from "../../components/states";
import { useRunView } from "./useRunView";

const PAGES = { olap: "/olap", oltp: "/oltp" } as const;

export function Charts({ run, charts }: { run: Run; charts: Chart[] }) {
  const [{ baseline, skip }] = useRunView();
  if (charts.length === 0) return <Empty title="There is no comparison to draw" />;
  // Secondary metrics have a scale of their own, so they never stand beside a primary one.
  return groupBy(charts, (chart) => String(chart.primary)).map((group) => (
    <Cards key={String(group[0].primary)}>
      {group.map((chart, index) => (
        <ChartCard key={index} chart={chart}>
          {run.finished_at && (
            <TextLink
              to={chart.kind === "olap" || chart.kind === "oltp" ? PAGES[chart.kind] : "/workloads"}
              search={{ machine: chart.machine, workload: chart.workload, run: run.id, baseline, skip }}
            >
              Explore
            </TextLink>
          )}
        </ChartCard>
      ))}
    </Cards>
  ));
}
