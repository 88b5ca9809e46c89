import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { importQuery, isAtWork, startImport } from "../../api/imports";
import type { ImportChoices, Import } from "../../api/types";
import { remaps } from "./choices";

interface Request {
  choices: ImportChoices;
  dry_run: boolean;
  remapped: boolean;
}

export interface Editing {
  choices: ImportChoices;
  change: (changes: Partial<ImportChoices>) => void;
}

/**
 * Holds the user's choices for an import, and sends them to the service to preview or to store. The service handles one
 * request at a time, so only the newest request waits here and older ones are dropped.
 */
export function useDraft(draft: Import) {
  const queryClient = useQueryClient();
  const [wanted, setWanted] = useState<Request>();
  const { mutate, variables, isPending, error } = useMutation({
    mutationFn: ({ choices, dry_run }: Request) => startImport(draft.id, { choices, dry_run }),
    onSuccess: async (started) => {
      const { queryKey } = importQuery(draft.id);
      await queryClient.cancelQueries({ queryKey });
      queryClient.setQueryData(queryKey, started);
    },
  });
  const occupied = isPending || isAtWork(draft);
  const waiting = wanted !== variables;
  useEffect(() => {
    if (wanted && waiting && !occupied) mutate(wanted);
  }, [wanted, waiting, occupied, mutate]);

  const choices = wanted?.choices ?? draft.choices;
  const busy = occupied || waiting;
  const outdated = busy && (wanted?.remapped ?? true);
  return {
    choices,
    busy,
    /** Whether the report on screen may have been made with earlier choices. */
    outdated,
    importing: busy && (wanted?.dry_run === false || draft.state === "storing"),
    refusal: waiting ? null : error,
    change: (changes: Partial<ImportChoices>) =>
      setWanted({
        choices: { ...choices, ...changes },
        dry_run: true,
        remapped: outdated || error !== null || remaps(changes),
      }),
    store: (baseline: string | null) =>
      setWanted({ choices: { ...choices, baseline }, dry_run: false, remapped: false }),
  };
}
