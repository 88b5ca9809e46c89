import { Anchor, Button, Group, List, NativeSelect, Stack, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { suitesQuery } from "../../api/suites";
import type { NewRun, Suite } from "../../api/types";
import { FormDialog, DeleteLink, SavingForm } from "../../components/dialogs";
import { Note } from "../../components/layout";
import { Prose } from "../../components/Prose";
import { count, formatCase } from "../../format";
import { asDraft } from "../../workloadDrafts";
import type { Editing } from "./draft";

export function SuiteFields({ suites, draft, change }: Editing & { suites: Suite[] }) {
  const queryClient = useQueryClient();
  const chosen = suites.find(({ name }) => name === draft.suite);
  const groups = [
    { group: "Built in", items: suites.filter(({ saved }) => !saved).map(({ name }) => name) },
    { group: "Saved", items: suites.filter(({ saved }) => saved).map(({ name }) => name) },
  ];
  const unknown = draft.suite && !chosen ? [draft.suite] : [];

  async function remove(name: string) {
    await unwrap(api.DELETE("/api/v1/suites/{name}", { params: { path: { name } } }));
    change({ suite: undefined });
    await queryClient.invalidateQueries(suitesQuery);
  }

  return (
    <Stack gap={6}>
      <NativeSelect
        label="Suite"
        maw={320}
        data={[{ value: "", label: "none" }, ...unknown, ...groups.filter(({ items }) => items.length > 0)]}
        value={draft.suite ?? ""}
        onChange={(event) => change({ suite: event.currentTarget.value || undefined })}
      />
      {chosen && (
        <>
          <Note>
            <Prose>{chosen.description}</Prose>
          </Note>
          <details>
            <summary>Its {count(chosen.workloads.length, "workload")}</summary>
            <List size="xs">
              {chosen.workloads.map(({ name, params }, index) => (
                <List.Item key={index}>{formatCase(name, params)}</List.Item>
              ))}
            </List>
          </details>
          <Group gap="md">
            <Anchor
              component="button"
              size="xs"
              onClick={() =>
                change({ suite: undefined, workloads: [...chosen.workloads.map(asDraft), ...(draft.workloads ?? [])] })
              }
            >
              Change its workloads for this run
            </Anchor>
            {chosen.saved && <DeleteLink kind="suite" name={chosen.name} remove={() => remove(chosen.name)} />}
          </Group>
        </>
      )}
    </Stack>
  );
}

interface SavingProps {
  workloads: NewRun["workloads"];
  onSaved: (name: string) => void;
}

export function SaveSuite(props: SavingProps) {
  const [saving, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" size="xs" w="fit-content" onClick={open}>
        Save as a suite
      </Button>
      <FormDialog opened={saving} onClose={close} title="Save as a suite" withCloseButton={false}>
        <SuiteForm {...props} close={close} />
      </FormDialog>
    </>
  );
}

function SuiteForm({ workloads, onSaved, close }: SavingProps & { close: () => void }) {
  const queryClient = useQueryClient();
  const [name, setName] = useState("");
  const [description, setDescription] = useState("");

  async function save() {
    const saved = await unwrap(api.POST("/api/v1/suites", { body: { name, description, workloads } }));
    await queryClient.invalidateQueries(suitesQuery);
    onSaved(saved.name);
  }

  return (
    <SavingForm save={save} failed="The suite was not saved" close={close}>
      <Note>It keeps {count(workloads.length, "workload")} with their parameters, for everyone and any machine.</Note>
      <TextInput
        label="Name"
        required
        data-autofocus
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <TextInput
        label="Description"
        value={description}
        onChange={(event) => setDescription(event.currentTarget.value)}
      />
    </SavingForm>
  );
}
