import { Autocomplete, Button, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { useMay } from "../../api/session";
import { savedSettingsQuery } from "../../api/settings";
import { FormDialog, DeleteLink, SavingForm } from "../../components/dialogs";

export function DefineSetting({ kernels }: { kernels: string[] }) {
  const [defining, { open, close }] = useDisclosure();
  if (!useMay("operator")) return null;
  return (
    <>
      <Button variant="default" size="xs" w="fit-content" onClick={open}>
        Define a setting
      </Button>
      <FormDialog opened={defining} onClose={close} title="Define a setting" withCloseButton={false}>
        <DefinitionForm kernels={kernels} close={close} />
      </FormDialog>
    </>
  );
}

function DefinitionForm({ kernels, close }: { kernels: string[]; close: () => void }) {
  const [fields, setFields] = useState({ name: "", arguments: "", kernel: "", description: "" });
  const refresh = useRefresh();
  const body = { ...fields, kernel: fields.kernel.trim() || null };
  const save = () => unwrap(api.POST("/api/v1/settings", { body })).then(refresh);
  const text = (key: keyof typeof fields) => ({
    value: fields[key],
    onChange: (event: { currentTarget: { value: string } }) =>
      setFields({ ...fields, [key]: event.currentTarget.value }),
  });
  return (
    <SavingForm save={save} failed="The setting was not saved" close={close}>
      <TextInput
        label="Name"
        description="History groups results by this name."
        required
        data-autofocus
        {...text("name")}
      />
      <TextInput
        label="Kernel arguments"
        description="Only those about mitigations are allowed. They replace the machine’s own."
        placeholder="such as pti=off mds=off"
        {...text("arguments")}
      />
      <Autocomplete
        label="Kernel"
        description="running, newest or a version."
        placeholder="running"
        data={["running", "newest", ...kernels]}
        value={fields.kernel}
        onChange={(kernel) => setFields({ ...fields, kernel })}
      />
      <TextInput label="Description" {...text("description")} />
    </SavingForm>
  );
}

export function DeleteSetting({ name }: { name: string }) {
  const refresh = useRefresh();
  const remove = () => unwrap(api.DELETE("/api/v1/settings/{name}", { params: { path: { name } } })).then(refresh);
  return <DeleteLink kind="setting" name={name} remove={remove} />;
}

function useRefresh() {
  const queryClient = useQueryClient();
  return async () => {
    await queryClient.invalidateQueries(savedSettingsQuery);
    // The estimate may change too, since a matrix may name the setting that was saved or deleted.
    void queryClient.invalidateQueries({ queryKey: ["estimate"] });
  };
}
