import { Button, type ButtonProps, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../api/client";
import { runQuery } from "../api/runs";
import { useMay } from "../api/session";
import type { RunSummary } from "../api/types";
import { changesOf } from "../edits";
import { FormDialog, SavingForm } from "./dialogs";

export function EditRun({ run, ...look }: { run: RunSummary } & ButtonProps) {
  const [editing, { open, close }] = useDisclosure();
  if (!useMay("runner")) return null;
  return (
    <>
      <Button variant="default" {...look} onClick={open}>
        Edit
      </Button>
      <FormDialog opened={editing} onClose={close} title="Name, tags and notes" withCloseButton={false}>
        <Fields run={run} close={close} />
      </FormDialog>
    </>
  );
}

function Fields({ run, close }: { run: RunSummary; close: () => void }) {
  const queryClient = useQueryClient();
  const [opened] = useState({ name: run.name, tags: run.tags, notes: run.notes });
  const [fields, setFields] = useState(opened);
  const change = (changes: Partial<typeof fields>) => setFields((before) => ({ ...before, ...changes }));

  async function save() {
    try {
      const body = changesOf(opened, fields, await queryClient.fetchQuery({ ...runQuery(run.id), staleTime: 0 }));
      await unwrap(api.PATCH("/api/v1/runs/{run_id}", { params: { path: { run_id: run.id } }, body }));
    } finally {
      await Promise.all([["run", run.id], ["runs"]].map((queryKey) => queryClient.invalidateQueries({ queryKey })));
    }
  }

  return (
    <SavingForm save={save} failed="Nothing was changed" close={close}>
      <TextInput
        label="Name"
        required
        data-autofocus
        value={fields.name}
        onChange={(event) => change({ name: event.currentTarget.value })}
      />
      <TagsInput
        label="Tags"
        description="Press Enter after each."
        value={fields.tags}
        onChange={(tags) => change({ tags })}
      />
      <Textarea
        label="Notes"
        rows={4}
        value={fields.notes}
        onChange={(event) => change({ notes: event.currentTarget.value })}
      />
    </SavingForm>
  );
}
