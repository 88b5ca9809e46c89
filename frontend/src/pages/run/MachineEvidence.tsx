import { Group, Text } from "@mantine/core";

import type { Run, State, Trial } from "../../api/types";
import { groupBy } from "../../collections";
import { StatusCounts } from "../../components/ObservedState";
import { formatSwitch } from "../../format";
import { describeRestoration, isUnderWay } from "./restoration";
import { TabLink } from "./TabLink";

/** Shows the state that a machine was measured in, under the baseline if that was observed. */
export function MeasuredState({ trials, baseline }: { trials: Trial[]; baseline: string | null }) {
  const observed = trials.filter((trial) => trial.state);
  const first = observed.find((trial) => trial.setting === baseline) ?? observed[0];
  const when = `under ${first?.setting}`;
  return (
    <>
      {first?.state && <StateLine title={`State ${when}`} state={first.state} />}
      {first?.host_state && <StateLine title={`Its host ${when}`} state={first.host_state} />}
    </>
  );
}

/** Says whether the selected machine and any host were restored. Any other machine is named if it was not. */
export function Restorations({ run, machine }: { run: Run; machine: string }) {
  const lastJobs = groupBy(run.jobs.toReversed(), (job) => job.machine).toReversed();
  return lastJobs.map((jobs) => {
    // The last stage of a run may have ended before it began, and then has no proof of its own.
    const job = jobs.find((each) => describeRestoration(each) || isUnderWay(each));
    const restoration = job && describeRestoration(job);
    if (!restoration || (restoration.colour === "teal" && job.machine !== machine && job.role !== "host")) return null;
    return (
      <Text key={job.machine} size="sm">
        <Text span inherit fw={700} c={`var(--mantine-color-${restoration.colour}-light-color)`}>
          {restoration.outcome}:
        </Text>{" "}
        {restoration.evidence} <TabLink tab="restoration">See the checks</TabLink>
      </Text>
    );
  });
}

function StateLine({ title, state }: { title: string; state: State }) {
  const { kernel, microcode, pti, pcid, smt } = state;
  return (
    <Group gap={6}>
      <Text size="sm">
        <b>{title}:</b> kernel {kernel ?? "unknown"}, microcode {microcode ?? "unknown"}, PTI {formatSwitch(pti)}, PCID{" "}
        {formatSwitch(pcid)}, SMT {formatSwitch(smt)}
      </Text>
      <StatusCounts state={state} />
    </Group>
  );
}
