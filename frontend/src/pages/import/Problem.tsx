import { Alert, Button, Group } from "@mantine/core";

import type { Import } from "../../api/types";
import { ActionButton } from "../../components/ActionButton";
import { Prose } from "../../components/Prose";
import { count } from "../../format";
import { NO_MANIFEST, withManifest } from "./choices";
import type { Drafting } from "./useDraft";

const UNFINISHED = "An upload did not finish. Remove it under Uploads, and drop it again.";

/** Says why the draft cannot be imported as it stands, or returns null if it can. */
export function problemOf({ state, problem, report }: Import): string | null {
  return state === "uploading" ? UNFINISHED : (problem ?? report?.problem ?? null);
}

/** Shows the draft's problem, with the ways on that take one click. */
export function Problem({ draft, choices, change, goBack }: Drafting & { draft: Import }) {
  const { state, report } = draft;
  const problem = problemOf(draft);
  if (!problem) return null;
  if (state !== "uploading" && report?.problem_code === "ambiguous_table")
    return (
      <Alert color="orange">
        A table can be read in more than one way. Say which is meant, and the answer appears here.
      </Alert>
    );
  const failed = report?.files.filter(({ status }) => status === "failed").length ?? 0;
  const isUnread = state === "failed" && !report;
  // What was said of a column can make its table fail. What was said of a file cannot.
  const said = report?.problem_code === "failed_files" ? choices.columns : { ...choices.files, ...choices.columns };
  const mayBeToBlame = Object.keys(said ?? {}).length > 0;
  const hasManifest = report
    ? report.manifest
    : draft.uploads.some(({ name }) => /\.toml$/i.test(name)) || /manifest|\.toml/.test(problem);
  const mayDropManifest =
    hasManifest && choices.manifest !== NO_MANIFEST && state !== "uploading" && report?.problem_code !== "failed_files";
  return (
    <Alert color="red" title="This cannot be imported as it stands">
      <Prose>{problem}</Prose>
      <Group gap="xs">
        {report?.problem_code === "failed_files" && report.found.length > 0 && (
          <WayOn
            label={`Go on without ${count(failed, "failed file")}`}
            onClick={() => change({ skip_failed: true })}
          />
        )}
        {report?.problem_code === "missing_files" && report.found.length > 0 && (
          <WayOn label="Go on with the files that are here" onClick={() => change({ skip_missing: true })} />
        )}
        {mayDropManifest && <WayOn label="Set the manifest aside" onClick={() => change(withManifest(NO_MANIFEST))} />}
        {(isUnread || state === "uploading") && <WayOn label="Try again" onClick={() => change({})} />}
        {goBack && <WayOn label="Undo the change" onClick={goBack} />}
        {!goBack && mayBeToBlame && state !== "uploading" && (
          <ActionButton
            mt="xs"
            size="xs"
            label="Forget which is which"
            question="Forget which is which?"
            consent="Forget it"
            act={() => change({ files: {}, columns: {} })}
          >
            All that you said of single files and columns is lost. The files stay.
          </ActionButton>
        )}
      </Group>
    </Alert>
  );
}

function WayOn({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <Button mt="xs" size="xs" variant="default" onClick={onClick}>
      {label}
    </Button>
  );
}
