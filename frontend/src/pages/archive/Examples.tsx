import { Group } from "@mantine/core";
import { useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { useIsAdmin } from "../../api/session";
import { ActionButton } from "../../components/ActionButton";
import { Note } from "../../components/layout";

export function Examples() {
  const queryClient = useQueryClient();
  async function remove() {
    await unwrap(api.DELETE("/api/v1/examples"));
    for (const name of ["run", "machines", "view"]) queryClient.removeQueries({ queryKey: [name] });
    await queryClient.invalidateQueries({ queryKey: ["runs"] });
  }
  return (
    <Group justify="space-between">
      <Note>The examples are published studies, measured by others on their own machines.</Note>
      {useIsAdmin() && (
        <ActionButton
          size="xs"
          label="Remove the examples"
          question="Remove the examples?"
          consent="Remove them"
          act={remove}
        >
          They go for good, for everyone, and do not wait among the deleted runs. Your own runs are kept.
        </ActionButton>
      )}
    </Group>
  );
}
