import { Badge, Group, Progress, Stack, Text } from "@mantine/core";

import type { Job, Run } from "../api/types";
import { runningFirst } from "../collections";
import { count, formatDuration } from "../format";
import { StageBadge, WeakenedBadge } from "./badges";
import { Note } from "./layout";
import { Prose } from "./Prose";

const UNFOLDED = 8;

/**
 * Shows how far a run has come, overall and on each machine. Nothing is animated, because the browser may be on the
 * machine being measured and would take CPU time from it.
 */
export function RunProgress({ run }: { run: Run }) {
  const { trials_done, trials, fraction, seconds_left } = run.progress;
  const lines = runningFirst(run.jobs).map((job, index) => <JobLine key={index} job={job} />);
  return (
    <Stack gap={6}>
      <Group justify="space-between" gap="xs">
        <Text size="sm" fw={500}>
          {trials_done} of {count(trials, "trial")} done
        </Text>
        {seconds_left !== null && (
          <Text size="sm" fw={500}>
            about {formatDuration(seconds_left)} left
          </Text>
        )}
      </Group>
      <Progress value={Math.round(100 * fraction)} size="lg" transitionDuration={0} aria-label="Progress" />
      {lines.slice(0, UNFOLDED)}
      {lines.length > UNFOLDED && (
        <details>
          <summary>and {count(lines.length - UNFOLDED, "other machine")}</summary>
          <Stack gap={6} mt={6}>
            {lines.slice(UNFOLDED)}
          </Stack>
        </details>
      )}
    </Stack>
  );
}

function JobLine({ job }: { job: Job }) {
  return (
    <Group gap="2px 8px">
      <Text size="sm" fw={600} miw={0}>
        {job.machine}
      </Text>
      {job.role === "host" && <Badge color="violet">host</Badge>}
      {job.state !== "running" && <StageBadge stage={job.state} />}
      {job.weakened && job.state === "running" && <WeakenedBadge />}
      {job.restored && job.state !== "running" && <Badge color="teal">restored</Badge>}
      {job.conclusion && <Note>{job.conclusion}</Note>}
      {job.activity && (
        <Note>
          <Prose>{job.activity}</Prose>
        </Note>
      )}
    </Group>
  );
}
