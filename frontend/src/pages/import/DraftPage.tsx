import { Alert, Button, Fieldset, Paper, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Navigate, useParams } from "@tanstack/react-router";

import { importQuery, manifestsQuery } from "../../api/imports";
import type { Caution, Import } from "../../api/types";
import { FileAccounts } from "../../components/FileAccounts";
import { Page, Section } from "../../components/layout";
import { ButtonLink, TextLink } from "../../components/links";
import { Prose } from "../../components/Prose";
import { Empty, Failure, Loaded } from "../../components/states";
import { count, listBriefly } from "../../format";
import { baselineOf, isExportedRun } from "./choices";
import { FoundTable } from "./FoundTable";
import { MappingFields } from "./MappingFields";
import { RunFields } from "./RunFields";
import { type Step, StepProgress } from "./StepProgress";
import { type Editing, useDraft } from "./useDraft";

export function DraftPage() {
  const { importId } = useParams({ from: "/import/$importId" });
  const draft = useQuery(importQuery(importId));
  return (
    <Page
      title="Import"
      description={draft.data && listBriefly(draft.data.uploads.map(({ name }) => name))}
      action={
        <ButtonLink to="/import" variant="default">
          Choose other files
        </ButtonLink>
      }
    >
      <Loaded query={draft}>{(found) => <Draft draft={found} />}</Loaded>
    </Page>
  );
}

function Draft({ draft }: { draft: Import }) {
  const { state, run_id, already_imported } = draft;
  if (state === "uploading") return <Empty title="The upload did not finish">Choose the files again.</Empty>;
  if (state !== "imported") return <Preview draft={draft} />;
  if (run_id === null) return <Empty title="This import was undone" />;
  if (already_imported) return <AlreadyImported runId={run_id} />;
  return <Navigate to="/runs/$runId" params={{ runId: run_id }} replace />;
}

function Preview({ draft }: { draft: Import }) {
  const { report, run_id } = draft;
  const manifests = useQuery(manifestsQuery);
  const { busy, outdated, importing, refusal, store, ...editing } = useDraft(draft);
  const problem = draft.problem ?? report?.problem;
  const existingRunId = draft.already_imported ? run_id : null;
  // Only a problem in the report blocks the import. A failure of the worker may be temporary, so it can be retried.
  const storable = !outdated && !refusal && !report?.problem && !existingRunId;
  return (
    <>
      {busy && (
        <Paper p="sm" shadow="md" className={report ? "floats" : undefined}>
          <StepProgress {...stepOf(draft)} />
        </Paper>
      )}
      <Fieldset variant="unstyled" miw={0} disabled={importing}>
        <Stack>
          {problem && <Problem problem={problem} draft={draft} {...editing} />}
          {existingRunId && <AlreadyImported runId={existingRunId} />}
          {report && <RunFields report={report} storable={storable} importing={importing} store={store} {...editing} />}
          {report && report.found.length > 0 && (
            <Stack opacity={outdated ? 0.6 : 1} aria-busy={outdated}>
              <FoundTable found={report.found} baseline={baselineOf(editing.choices, report)} />
            </Stack>
          )}
          {(report || problem || editing.choices !== draft.choices) && !isExportedRun(report) && (
            <Loaded query={manifests}>
              {(shipped) => <MappingFields report={report} manifests={shipped} {...editing} />}
            </Loaded>
          )}
          {refusal && <Failure title="These choices were not taken" error={refusal} retry={() => editing.change({})} />}
          {report && report.warnings.length > 0 && <Warnings warnings={report.warnings} />}
          {report && report.files.length > 0 && <FileAccounts files={report.files} />}
        </Stack>
      </Fieldset>
    </>
  );
}

function stepOf({ state, done, total }: Import): Step {
  if (state !== "reading" && state !== "storing") return { label: "Waiting for a worker" };
  if (total === 0) return { label: "Unpacking" };
  const [verb, noun] = state === "reading" ? ["Reading", "file"] : ["Storing", "result"];
  return { label: `${verb}: ${done.toLocaleString("en")} of ${count(total, noun)}`, fraction: done / total };
}

function Problem({ problem, draft, choices, change }: Editing & { problem: string; draft: Import }) {
  const failed = draft.report?.files.filter(({ status }) => status === "failed").length ?? 0;
  return (
    <Alert color="red" title="This cannot be imported as it stands">
      <Prose>{problem}</Prose>
      {failed > 0 && !choices.skip_failed && (
        <Button display="block" mt="xs" size="xs" variant="default" onClick={() => change({ skip_failed: true })}>
          Go on without {count(failed, "failed file")}
        </Button>
      )}
      {draft.state === "failed" && !draft.report && (
        <Button display="block" mt="xs" size="xs" variant="default" onClick={() => change({})}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

function AlreadyImported({ runId }: { runId: string }) {
  return (
    <Alert title="These results are here already">
      Importing them again adds nothing.{" "}
      <TextLink to="/runs/$runId" params={{ runId }} underline="always">
        See the run that holds them
      </TextLink>
    </Alert>
  );
}

function Warnings({ warnings }: { warnings: Caution[] }) {
  return (
    <Section title="Warnings">
      {warnings.map(({ message, advice }, index) => (
        <Text key={index} size="sm" className={index > 0 ? "ruled" : undefined}>
          <Prose>{message}</Prose>
          {advice && (
            <Text span inherit display="block" mt={2}>
              <b>Advice:</b> <Prose>{advice}</Prose>
            </Text>
          )}
        </Text>
      ))}
    </Section>
  );
}
