import { MultiSelect, NativeSelect } from "@mantine/core";
import { useMutation, useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { runQuery } from "../../api/runs";
import { useMay } from "../../api/session";
import type { Run } from "../../api/types";

const LABEL = "Protected side";

/** Lets the user say which settings are the protected ones. The choice is stored with the run, for everyone. */
export function ProtectedSide({ run, isUnknown }: { run: Run; isUnknown: boolean }) {
  const queryClient = useQueryClient();
  const saving = useMutation({
    mutationFn: (settings: string[]) =>
      unwrap(
        api.PATCH("/api/v1/runs/{run_id}", { params: { path: { run_id: run.id } }, body: { protected: settings } }),
      ),
    onSuccess: (changed) => queryClient.setQueryData(runQuery(run.id).queryKey, changed),
  });
  const mayChange = useMay("runner");
  if (run.settings.length < 2 || (!mayChange && run.protected.length === 0)) return null;

  const emptyLabel = isUnknown ? "unknown: choose" : "as the results show";
  const field = { size: "xs", maw: 240, label: LABEL, disabled: !mayChange, error: saving.error?.message };
  const chosen = saving.isPending ? saving.variables : run.protected;
  return run.settings.length === 2 ? (
    <NativeSelect
      {...field}
      data={[{ value: "", label: emptyLabel }, ...run.settings]}
      value={chosen[0] ?? ""}
      onChange={({ currentTarget: { value } }) => saving.mutate(value ? [value] : [])}
    />
  ) : (
    <MultiSelect
      {...field}
      data={run.settings}
      placeholder={chosen.length === 0 ? emptyLabel : undefined}
      value={chosen}
      onChange={saving.mutate}
    />
  );
}
