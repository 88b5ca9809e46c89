import { useQuery } from "@tanstack/react-query";

import { runsQuery } from "../../api/runs";
import { Note, Section } from "../../components/layout";
import { TextLink } from "../../components/links";
import { RunTable } from "../../components/RunTable";
import { Loaded } from "../../components/states";
import { useView } from "../../views/useView";
import { ViewParts } from "../../views/ViewParts";

const MOST_RUNS = 5;

export function MachineHistory({ name }: { name: string }) {
  return (
    <Loaded query={useView("history", { machine: name })}>
      {({ answer, subtitle, machines = [], parts = [] }) =>
        // If this machine has no results, the service answers with another machine's history, which must not show here.
        machines.includes(name) && (
          <Section title="History" description={subtitle}>
            <div>
              {answer.headline}{" "}
              <TextLink to="/history" search={{ machine: name }} underline="always">
                Its whole history
              </TextLink>
            </div>
            <ViewParts parts={parts.slice(0, 1)} />
          </Section>
        )
      }
    </Loaded>
  );
}

export function MachineRuns({ name }: { name: string }) {
  return (
    <Section title="Runs">
      <Loaded query={useQuery(runsQuery({ machine: name, limit: MOST_RUNS }))}>
        {(runs) =>
          runs.length === 0 ? (
            <Note>No run has measured this machine.</Note>
          ) : (
            <>
              <RunTable runs={runs} />
              <TextLink to="/runs" search={{ machine: name }} fz="sm">
                All of its runs
              </TextLink>
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
