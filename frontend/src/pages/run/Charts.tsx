import type { Chart, Run } from "../../api/types";
import { Cards, ChartCard } from "../../charts/ChartCard";
import { Note } from "../../components/layout";
import { TextLink } from "../../components/links";
import { Empty } from "../../components/states";
import { useRunView } from "./useRunView";

const PAGES = { olap: "/olap", oltp: "/oltp" } as const;

export function Charts({ run, charts }: { run: Run; charts: Chart[] }) {
  const [{ baseline, skip }] = useRunView();
  if (charts.length === 0) return <Empty title="There is no comparison to draw" />;
  return (
    <>
      <Note>
        Each mark is performance relative to the baseline, with its 95% interval: 100% is no difference, and lower is
        slower. Click one for its samples. Among many comparisons a few intervals miss 100% by chance, so those may
        still be inconclusive.
      </Note>
      <Cards>
        {charts.map((chart, index) => (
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
    </>
  );
}
