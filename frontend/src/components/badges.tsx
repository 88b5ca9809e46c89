import { Badge } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { alarmsQuery } from "../api/alarms";
import type { BriefMachine, Job, Machine, RunSummary, Trial } from "../api/types";

type Stage = RunSummary["state"] | Job["state"] | Trial["status"];

const COLOURS: Record<Stage, string> = {
  planned: "gray",
  queued: "gray",
  running: "blue",
  paused: "violet",
  unconfirmed: "orange",
  cancelling: "orange",
  overdue: "orange",
  lost: "red",
  unrestored: "red",
  released: "orange",
  finished: "teal",
  cancelled: "gray",
  skipped: "gray",
  void: "red",
  failed: "red",
};

/** Shows how far a run, a job or a trial has come. */
export function StageBadge({ stage }: { stage: Stage }) {
  return <Badge color={COLOURS[stage]}>{stage}</Badge>;
}

/** Shows a run's status. A finished run is green only once its answer is known to be complete. */
export function RunBadge({ run, complete = run.complete }: { run: RunSummary; complete?: boolean | null }) {
  if (run.is_example) return <Badge color="cyan">example</Badge>;
  if (run.kind === "imported") return <Badge color="violet">imported</Badge>;
  if (run.state !== "finished" || complete) return <StageBadge stage={run.state} />;
  return complete === false ? <Badge color="orange">incomplete</Badge> : <Badge color="gray">finished</Badge>;
}

export function WeakensBadge() {
  return <Badge color="orange">weakens</Badge>;
}

export function WeakenedBadge() {
  return (
    <Badge color="red.9" variant="filled">
      weakened now
    </Badge>
  );
}

export function MachineBadges({ machine }: { machine: Machine | BriefMachine }) {
  // This only reads the cache, since `AlarmBanner` already polls the alarms.
  const alarm = useQuery({ ...alarmsQuery, enabled: false }).data?.find((each) => each.machine_id === machine.id);
  const notOnlineLabel = machine.last_seen_at ? "offline" : "no agent";
  return (
    <>
      <Badge color={machine.online ? "teal" : "gray"}>{machine.online ? "online" : notOnlineLabel}</Badge>
      {machine.upgrade && (
        <Badge color="orange">{machine.upgrade.of === "agent" ? "needs upgrade" : "service needs upgrade"}</Badge>
      )}
      {alarm && (alarm.kind === "weakened" ? <WeakenedBadge /> : <StageBadge stage={alarm.kind} />)}
      {(machine.host || machine.facts?.guest) && (
        <Badge color="violet">guest{machine.host && ` of ${machine.host}`}</Badge>
      )}
      {machine.facts?.container && <Badge color="violet">container</Badge>}
      {machine.on_battery && <Badge color="orange">on battery</Badge>}
      <Tags tags={machine.labels} />
    </>
  );
}

export function Tags({ tags }: { tags: string[] }) {
  return tags.map((tag) => (
    <Badge key={tag} variant="default">
      {tag}
    </Badge>
  ));
}
