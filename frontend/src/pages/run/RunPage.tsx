import { Alert, Group, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useNavigate, useParams } from "@tanstack/react-router";

import { isRefusal } from "../../api/client";
import { isLive, runQuery } from "../../api/runs";
import { useMe } from "../../api/session";
import type { Run } from "../../api/types";
import { RunBadge, Tags } from "../../components/badges";
import { DeleteRun } from "../../components/DeleteRun";
import { EditRun } from "../../components/EditRun";
import { Note, Page, Section } from "../../components/layout";
import { RunAgain } from "../../components/RunAgain";
import { ShareButton } from "../../components/Share";
import { Loaded } from "../../components/states";
import { count, formatDuration, formatTime, listBriefly } from "../../format";
import { ExampleLabel } from "../../views/ViewParts";
import { AddRounds } from "./AddRounds";
import { HeldMachines } from "./HeldMachines";
import { Instructions } from "./Instructions";
import { CancelButton, LiveRun } from "./LiveRun";
import { MissingRun } from "./MissingRun";
import { Notice } from "./Notice";
import { Problems } from "./Problems";
import { hasProof, Proof } from "./Proof";
import { Results } from "./Results";
import { ExportMenu, ReportLink } from "./RunActions";
import { useResults } from "./useResults";
import { useRunView } from "./useRunView";

export function RunPage() {
  const { runId } = useParams({ from: "/runs/$runId" });
  const run = useQuery(runQuery(runId));
  if (isRefusal(run.error) && run.error.status === 404) return <MissingRun id={runId} error={run.error} />;
  return <Loaded query={run}>{(found) => <RunContent run={found} />}</Loaded>;
}

function RunContent({ run }: { run: Run }) {
  const [view] = useRunView();
  const navigate = useNavigate();
  const me = useMe();
  const { results } = useResults(run);
  const live = isLive(run);
  const { trials_done, trials } = run.progress;
  return (
    <Page
      title={run.name}
      badges={
        <>
          <RunBadge run={run} complete={!results.isPlaceholderData ? results.data?.analysis.answer.complete : null} />
          <Tags tags={run.tags} />
        </>
      }
      description={describe(run)}
      action={
        <Group gap={6} className="actions">
          <EditRun run={run} />
          <AddRounds run={run} />
          {!live && <RunAgain run={run} />}
          <ShareButton runId={run.id} />
          <ExportMenu run={run} />
          <ReportLink run={run} />
          <DeleteRun
            run={run}
            isOwnImport={run.kind === "imported" && run.author === me?.name}
            label={run.kind === "imported" ? "Undo import" : "Delete"}
            onDeleted={() => navigate({ to: "/runs", replace: true })}
          />
          {live && <CancelButton run={run} />}
        </Group>
      }
    >
      {run.is_example && <ExampleLabel />}
      {run.notes && (
        <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
          {run.notes}
        </Text>
      )}
      {live && <Instructions run={run} />}
      <HeldMachines run={run} />
      {run.state === "paused" && (
        <Alert color="violet" role="status" title="Paused until the next maintenance window">
          Each machine was restored at the end of its window. The run resumes by itself.
        </Alert>
      )}
      {live && <LiveRun run={run} />}
      {live && run.cancelled_at && run.state !== "cancelling" && (
        <Alert color="gray" role="status" title="This run is cancelled">
          It ends when its agent returns and has restored the machine, or when an admin releases the machine.
        </Alert>
      )}
      {!live && run.state !== "finished" && (
        <Text size="sm" role="status">
          This run {run.state === "failed" ? "failed" : `was ${run.state}`} after {trials_done} of{" "}
          {count(trials, "trial")}. Finished trials are kept.
        </Text>
      )}
      {!live || view.early ? (
        <Results run={run} />
      ) : (
        <>
          {run.problems.length > 0 && (
            <Section title="Problems so far">
              <Problems run={run} />
            </Section>
          )}
          {hasProof(run) && <Proof run={run} />}
          <Notice run={run} />
          {run.method && <Note>{run.method}</Note>}
        </>
      )}
    </Page>
  );
}

function describe({ kind, credit, machines, rounds, stopping, created_at, started_at, finished_at }: Run): string {
  const seconds = started_at && finished_at && (Date.parse(finished_at) - Date.parse(started_at)) / 1000;
  return [
    credit && `Measured by ${credit}`,
    listBriefly(machines),
    rounds && count(rounds, "round"),
    kind === "imported" ? `imported ${formatTime(created_at)}` : formatTime(started_at ?? created_at),
    stopping === "extended"
      ? finished_at && `extended until ${formatTime(finished_at)}`
      : seconds && `took ${formatDuration(seconds)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
