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
  const saying = useMutation({
    mutationFn: (settings: string[]) =>
      unwrap(
        api.PATCH("/api/v1/runs/{run_id}", { params: { path: { run_id: run.id } }, body: { protected: settings } }),
      ),
    onSuccess: (changed) => queryClient.setQueryData(runQuery(run.id).queryKey, changed),
  });
  const mayChange = useMay("runner");
  if (run.settings.length < 2 || (!mayChange && run.protected.length === 0)) return null;

  const unsaid = isUnknown ? "unknown: choose" : "as the results show";
  const field = { size: "xs", maw: 240, label: LABEL, disabled: !mayChange, error: saying.error?.message };
  const chosen = saying.isPending ? saying.variables : run.protected;
  return run.settings.length === 2 ? (
    <NativeSelect
      {...field}
      data={[{ value: "", label: unsaid }, ...run.settings]}
      value={chosen[0] ?? ""}
      onChange={({ currentTarget: { value } }) => saying.mutate(value ? [value] : [])}
    />
  ) : (
    <MultiSelect
      {...field}
      data={run.settings}
      placeholder={chosen.length === 0 ? unsaid : undefined}
      value={chosen}
      onChange={saying.mutate}
    />
  );
}
