import { Button, Group, NativeSelect } from "@mantine/core";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { type Use, USES } from "../api/inventory";
import { oneOf } from "../search";
import { Failure } from "./states";

interface Props {
  label: string;
  value: Use | null;
  /** What it means to declare no use. */
  none: string;
  save: (use: Use | null) => Promise<unknown>;
}

/** Lets an admin declare a use. It is saved only by its button, since a new use may raise an alert. */
export function UseField({ label, value, none, save }: Props) {
  const queryClient = useQueryClient();
  const [chosen, setChosen] = useState<Use | null>();
  const saving = useMutation({
    mutationFn: save,
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ["machines"] }).then(() => setChosen(undefined)),
  });
  const uses = Object.keys(USES) as Use[];
  return (
    <div>
      <Group gap="xs" align="flex-end">
        <NativeSelect
          size="xs"
          label={label}
          maw="100%"
          data={[{ value: "", label: none }, ...uses.map((use) => ({ value: use, label: `${use}: ${USES[use]}` }))]}
          value={(chosen === undefined ? value : chosen) ?? ""}
          onChange={(event) => setChosen(oneOf(uses, event.currentTarget.value) ?? null)}
        />
        {chosen !== undefined && chosen !== value && (
          <Button size="xs" loading={saving.isPending} onClick={() => saving.mutate(chosen)}>
            Declare
          </Button>
        )}
      </Group>
      {saving.error && <Failure title="The use was not changed" error={saving.error} />}
    </div>
  );
}
