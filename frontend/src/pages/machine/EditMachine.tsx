import { Button, Group, Stack, TagsInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { machineQuery, machinesQuery } from "../../api/machines";
import { useIsAdmin } from "../../api/session";
import type { Machine } from "../../api/types";
import { FormDialog } from "../../components/dialogs";
import { MachinePicker } from "../../components/MachinePicker";
import { Failure } from "../../components/states";
import { changesOf } from "../../edits";

export function EditMachine({ machine }: { machine: Machine }) {
  const [editing, { open, close }] = useDisclosure();
  if (!useIsAdmin()) return null;
  return (
    <>
      <Button variant="default" onClick={open}>
        Edit host and labels
      </Button>
      <FormDialog opened={editing} onClose={close} title={`Edit ${machine.name}`} withCloseButton={false}>
        <Fields machine={machine} close={close} />
      </FormDialog>
    </>
  );
}

function Fields({ machine, close }: { machine: Machine; close: () => void }) {
  const queryClient = useQueryClient();
  const [opened] = useState({ host: machine.host, labels: machine.labels });
  const [host, setHost] = useState(machine.host ?? "");
  const [labels, setLabels] = useState(machine.labels);
  const saving = useMutation({
    mutationFn: async () => {
      const newest = await queryClient.fetchQuery({ ...machineQuery(machine.id), staleTime: 0 });
      const body = changesOf(opened, { host: host || null, labels }, newest);
      const params = { path: { machine_id: machine.id } };
      return unwrap(api.PATCH("/api/v1/machines/{machine_id}", { params, body }));
    },
    onSuccess: () => queryClient.invalidateQueries({ queryKey: machinesQuery.queryKey }).then(close),
  });
  return (
    <Stack gap="sm">
      <MachinePicker
        label="Host"
        description="The machine that this guest runs on. With an agent there, a run can switch the host too."
        among={{}}
        none="none, or unknown"
        value={host}
        onChange={setHost}
      />
      <TagsInput label="Labels" description="A run can choose machines by label." value={labels} onChange={setLabels} />
      {saving.error && <Failure title="Nothing was changed" error={saving.error} />}
      <Group justify="flex-end">
        <Button variant="default" onClick={close}>
          Back
        </Button>
        <Button loading={saving.isPending} onClick={() => saving.mutate()}>
          Save
        </Button>
      </Group>
    </Stack>
  );
}
