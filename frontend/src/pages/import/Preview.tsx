import { Alert, Badge, Button, Checkbox, Group, Paper, Stack, Text } from "@mantine/core";
import { useIntersection } from "@mantine/hooks";

import type { Import } from "../../api/types";
import { Note } from "../../components/layout";
import { TextLink } from "../../components/links";
import { Failure } from "../../components/states";
import { count } from "../../format";
import { AnswerText } from "../../views/AnswerCard";
import { unnamedFiles } from "./assigning";
import { baselineOf, isExportedRun, lacksBaseline } from "./choices";
import { FirstComparisons } from "./FirstComparisons";
import { ManifestButton } from "./ManifestButton";
import { Problem, problemOf } from "./Problem";
import { type Step, StepProgress } from "./StepProgress";
import { UnnamedFiles } from "./UnnamedFiles";
import type { Drafting } from "./useDraft";
import { WhichIsProtected } from "./WhichIsProtected";

// Fewer files are read again so quickly that a progress bar would only flicker.
const MANY_FILES = 100;

interface Props {
  draft: Import;
  drafting: Drafting;
}

/** Shows the answer that the run would give, and the button that stores it. A stale answer cannot be imported. */
export function Preview({ draft, drafting }: Props) {
  const { report } = draft;
  const { choices, busy, stale, typing, importing, refusal, change } = drafting;
  const { ref, entry } = useIntersection({ threshold: 1 });
  const existingRunId = draft.already_imported ? draft.run_id : null;
  const lacking = report && lacksBaseline(choices, report);
  const unnamed = report ? unnamedFiles(report) : [];
  // Only a problem in the report blocks the import. A failure of the worker may be temporary, so it can be retried.
  const storable = report && !stale && !report.problem && !existingRunId && !lacking && unnamed.length === 0;
  return (
    <Paper component="section" p="md" aria-label="Preview" aria-busy={stale} className="draft-preview">
      <Stack gap="sm">
        <Group ref={ref} justify="space-between" wrap="nowrap">
          <Group gap="xs" role="status">
            <Text fw={650}>Preview</Text>
            {report && (stale ? <StaleBadge {...drafting} /> : <Badge color="gray">not stored yet</Badge>)}
          </Group>
          <Button
            flex="none"
            disabled={!storable}
            loading={importing}
            onClick={() => report && drafting.store(baselineOf(choices, report))}
          >
            Import
          </Button>
        </Group>
        {busy && (!report || importing || report.files.length > MANY_FILES) && <StepProgress {...stepOf(draft)} />}
        {refusal && <Failure title="These choices were not taken" error={refusal} retry={() => change({})} />}
        {!drafting.changesFiles && <Problem draft={draft} {...drafting} />}
        {existingRunId && <AlreadyImported runId={existingRunId} />}
        {lacking && <Note>Choose the baseline, which the other settings are compared with.</Note>}
        {isExportedRun(report) && <Note>This is an exported run. Its answer is shown once it is imported.</Note>}
        {report?.why_no_preview && <Note>{report.why_no_preview}</Note>}
        {report && unnamed.length > 0 && <UnnamedFiles files={unnamed} settings={report.settings} {...drafting} />}
        {report?.preview && unnamed.length === 0 && (
          <Stack gap="sm" opacity={stale ? 0.35 : 1}>
            <AnswerText answer={report.preview.answer} />
            <WhichIsProtected report={report} {...drafting} />
            <FirstComparisons preview={report.preview} />
          </Stack>
        )}
        {choices.skip_failed && (
          <Checkbox label="Go on without the failed files" checked onChange={() => change({ skip_failed: false })} />
        )}
        {report?.saved_manifest && unnamed.length === 0 && (
          <ManifestButton text={report.saved_manifest} disabled={busy || stale || typing !== undefined} />
        )}
      </Stack>
      {entry && !entry.isIntersecting && <Strip draft={draft} drafting={drafting} target={entry.target} />}
    </Paper>
  );
}

function StaleBadge({ busy, typing }: Drafting) {
  if (typing?.needsEnter) return <Badge color="orange">out of date, press Enter</Badge>;
  return <Badge color="orange">{busy || typing ? "out of date, updating…" : "out of date"}</Badge>;
}

/** Keeps the headline in sight on a narrow screen, once the preview has scrolled away. */
function Strip({ draft, drafting, target }: Props & { target: Element }) {
  const isHeldUp = problemOf(draft) || (draft.report && unnamedFiles(draft.report).length > 0);
  const summary = isHeldUp ? "This cannot be imported yet." : draft.report?.preview?.answer.headline;
  return (
    <Paper p="xs" shadow="md" className="floats" hiddenFrom="md">
      <Group gap="xs" wrap="nowrap" justify="space-between">
        {drafting.stale ? (
          <StaleBadge {...drafting} />
        ) : (
          <Text size="sm" fw={600} lineClamp={3}>
            {summary}
          </Text>
        )}
        <Button size="xs" flex="none" variant="default" onClick={() => target.scrollIntoView({ block: "center" })}>
          To the preview
        </Button>
      </Group>
    </Paper>
  );
}

export function AlreadyImported({ runId }: { runId: string }) {
  return (
    <Alert title="These results are here already">
      Importing them again adds nothing.{" "}
      <TextLink to="/runs/$runId" params={{ runId }} underline="always">
        See the run that holds them
      </TextLink>
    </Alert>
  );
}

function stepOf({ state, done, total }: Import): Step {
  if (state !== "reading" && state !== "storing") return { label: "Waiting for a worker" };
  if (total === 0) return { label: "Unpacking" };
  const [verb, noun] = state === "reading" ? ["Reading", "file"] : ["Storing", "result"];
  return { label: `${verb}: ${done.toLocaleString("en")} of ${count(total, noun)}`, fraction: done / total };
}
