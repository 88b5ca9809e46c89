import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { importQuery, isAtWork, startImport } from "../../api/imports";
import type { Import, ImportChoices } from "../../api/types";
import { altersAnswer, withoutLostSides } from "./choices";
import type { Gather } from "./picks";
import type { Step } from "./StepProgress";
import { keepUnsent, recallUnsent } from "./unsent";
import { addUploads, removeUpload } from "./uploading";
import type { Typing } from "./useTyping";

interface Request {
  choices: ImportChoices;
  dry_run: boolean;
}

type UploadEdit = () => Promise<Import>;

export interface Editing {
  choices: ImportChoices;
  change: (changes: Partial<ImportChoices>) => void;
}

export type Drafting = ReturnType<typeof useDraft>;

/**
 * Holds the user's choices for an import, and sends them to the service to preview or to store. The service handles one
 * request at a time. So only the newest choices wait here, and after them each further drop waits for its turn.
 */
export function useDraft(draft: Import) {
  const queryClient = useQueryClient();
  const { queryKey } = importQuery(draft.id);
  const [wanted, setWanted] = useState<Request | undefined>(() => {
    const choices = recallUnsent(draft.id);
    return choices && { choices, dry_run: true };
  });
  const [edits, setEdits] = useState<UploadEdit[]>([]);
  // The last choices that gave no problem with the present files.
  const [sound, setSound] = useState<ImportChoices>();
  const [step, setStep] = useState<Step>();
  const [typing, noteTyping] = useState<Typing>();
  // What the work in hand is for. Neither a new name for the run nor storing it makes the preview stale.
  const [purpose, setPurpose] = useState<"previewing" | "naming" | "storing">("previewing");

  async function show(started: Import) {
    await queryClient.cancelQueries({ queryKey });
    queryClient.setQueryData(queryKey, started);
  }
  const sending = useMutation({
    mutationFn: ({ choices, dry_run }: Request) => startImport(draft.id, { choices, dry_run }),
    onSuccess: show,
  });
  const uploading = useMutation({
    mutationFn: (edit: UploadEdit) => edit(),
    onSuccess: show,
    onError: () => queryClient.invalidateQueries({ queryKey }),
    onSettled: () => setStep(undefined),
  });

  const unsent = wanted === sending.variables ? undefined : wanted;
  const nextEdit = edits[uploading.variables ? edits.indexOf(uploading.variables) + 1 : 0];
  const occupied = sending.isPending || uploading.isPending || isAtWork(draft);
  const [send, upload] = [sending.mutate, uploading.mutate];
  useEffect(() => {
    // Just after a reply, `draft` may lag one render behind the cache, and not yet show that work has begun.
    if (occupied || isAtWork(queryClient.getQueryData(importQuery(draft.id).queryKey) ?? draft)) return;
    if (unsent) send(unsent);
    else if (nextEdit) upload(nextEdit);
  }, [occupied, unsent, nextEdit, send, upload, draft, queryClient]);

  const inTransit = unsent || sending.isPending ? wanted?.choices : undefined;
  useEffect(() => keepUnsent(draft.id, inTransit), [draft.id, inTransit]);

  // Once the service has the choices, its own copy counts, since removing an upload changes it.
  const choices: ImportChoices = wanted && (unsent || !sending.isSuccess) ? wanted.choices : draft.choices;
  const changesFiles = uploading.isPending || nextEdit !== undefined;
  const busy = occupied || changesFiles || unsent !== undefined;
  const refusal = unsent ? null : sending.error;
  const stale = (busy && purpose === "previewing") || refusal !== null || draft.state === "uploading";

  function change(changes: Partial<ImportChoices>) {
    if (!stale && draft.report && !draft.report.problem) setSound(draft.choices);
    setPurpose(stale || altersAnswer(changes) ? "previewing" : "naming");
    setWanted({ choices: { ...choices, ...changes }, dry_run: true });
  }
  function editUploads(edit: UploadEdit) {
    setSound(undefined);
    setPurpose("previewing");
    setEdits((earlier) => [...earlier, edit]);
  }

  // An edit may do away with the setting that was the baseline or the protected side.
  const { report } = draft;
  const mended = !busy && !stale && report?.problem_code === "unknown_setting" && withoutLostSides(choices, report);
  if (mended) change(mended);

  return {
    choices,
    busy,
    /** Whether the report on screen may have been made with other choices or files. */
    behind: stale,
    /** Whether that is so, or text that would alter the answer is being typed. */
    stale: stale || (typing !== undefined && !typing.keepsAnswer),
    typing,
    noteTyping,
    importing: busy && (purpose === "storing" || draft.state === "storing"),
    changesFiles,
    /** How far the sending of further files has come. */
    step,
    refusal,
    uploadFailure: changesFiles ? null : uploading.error,
    change,
    /** Goes back to the last choices that gave no problem, if there were any. */
    goBack: sound && (() => change(sound)),
    add: (gather: Gather) => editUploads(async () => addUploads(draft.id, await gather(), setStep)),
    remove: (position: number) => editUploads(() => removeUpload(draft.id, position)),
    store: (baseline: string | null) => {
      setPurpose("storing");
      setWanted({ choices: { ...choices, baseline }, dry_run: false });
    },
  };
}
