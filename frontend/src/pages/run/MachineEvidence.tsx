import { Group, Stack, Text } from "@mantine/core";

import type { Run, State, Trial } from "../../api/types";
import { groupBy } from "../../collections";
import { StatusCounts } from "../../components/ObservedState";
import { formatSwitch } from "../../format";
import { describeRestoration } from "./restoration";
import { TabLink } from "./TabLink";

interface Props {
  run: Run;
  machine: string;
  trials: Trial[];
  baseline: string | null;
}

/** Shows the state that a machine was measured in, and whether it was restored afterwards. */
export function MachineEvidence({ run, machine, trials, baseline }: Props) {
  const observed = trials.filter((trial) => trial.state);
  const first = observed.find((trial) => trial.setting === baseline) ?? observed[0];
  const when = `under ${first?.setting}`;
  const concerned = run.jobs.filter((job) => job.machine === machine || job.role === "host");
  const lastJobs = groupBy(concerned.toReversed(), (job) => job.machine).toReversed();
  return (
    <Stack gap={6}>
      {first?.state && <StateLine title={`State ${when}`} state={first.state} />}
      {first?.host_state && <StateLine title={`Its host ${when}`} state={first.host_state} />}
      {lastJobs.map(([job]) => {
        const restoration = describeRestoration(job);
        return (
          restoration && (
            <Text key={job.machine} size="sm">
              <Text span inherit fw={700} c={`var(--mantine-color-${restoration.colour}-light-color)`}>
                {restoration.outcome}:
              </Text>{" "}
              {restoration.evidence} <TabLink tab="restoration">See the checks</TabLink>
            </Text>
          )
        );
      })}
    </Stack>
  );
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
