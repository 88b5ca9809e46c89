import { Button, Checkbox, Code, Stack, Text, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { queryClient } from "../../api/session";
import { FormDialog, SavingForm } from "../../components/dialogs";
import { changesOf } from "../../edits";
import { type AlertEvent, type Destination, destinationsQuery, EVENTS, pathOf, refresh } from "./queries";

const EXAMPLES = {
  Mail: "mailtos://USER:PASSWORD@smtp.example.org?from=mitigauge@example.org&to=ops@example.org",
  Slack: "https://hooks.slack.com/services/T…/B…/…",
  Webhook: "https://hooks.example.org/PATH",
};

/** Shows a button and a dialog that edit `destination`, or create a destination if none is given. */
export function EditDestination({ destination }: { destination?: Destination }) {
  const [editing, { open, close }] = useDisclosure();
  const title = destination ? `Edit ${destination.name}` : "Add destination";
  return (
    <>
      <Button {...(destination && { variant: "default", size: "xs" })} onClick={open}>
        {destination ? "Edit" : title}
      </Button>
      <FormDialog opened={editing} onClose={close} title={title} size="lg" withCloseButton={false}>
        <Fields destination={destination} close={close} />
      </FormDialog>
    </>
  );
}

function Fields({ destination, close }: { destination?: Destination; close: () => void }) {
  const [name, setName] = useState(destination?.name ?? "");
  const [url, setUrl] = useState("");
  const [events, setEvents] = useState(destination?.events ?? (Object.keys(EVENTS) as AlertEvent[]));
  const [opened] = useState({ name, events });
  async function saveEdit(edited: Destination) {
    const all = await queryClient.fetchQuery({ ...destinationsQuery, staleTime: 0 });
    const changes = changesOf(opened, { name, events }, all.find(({ id }) => id === edited.id) ?? edited);
    const body = { ...changes, url: url || null };
    return unwrap(api.PATCH("/api/v1/alert-destinations/{destination_id}", { ...pathOf(edited), body }));
  }
  const saveNew = () => unwrap(api.POST("/api/v1/alert-destinations", { body: { name, url, events } }));
  const save = () => (destination ? saveEdit(destination) : saveNew()).then(refresh);
  return (
    <SavingForm save={save} failed="The destination was not saved" close={close}>
      <TextInput
        label="Name"
        required
        maxLength={200}
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <TextInput
        label="URL"
        description={
          destination ? `Leave it empty to keep ${destination.address}` : "Once it is saved, only its server is shown."
        }
        required={!destination}
        autoComplete="off"
        spellCheck={false}
        value={url}
        onChange={(event) => setUrl(event.currentTarget.value)}
      />
      <Stack gap={4}>
        {Object.entries(EXAMPLES).map(([kind, example]) => (
          <Text key={kind} size="xs" c="dimmed">
            {kind}: <Code>{example}</Code>
          </Text>
        ))}
      </Stack>
      <Checkbox.Group label="Send when" value={events} onChange={(chosen) => setEvents(chosen as AlertEvent[])}>
        <Stack gap="xs" mt="xs">
          {Object.entries(EVENTS).map(([event, label]) => (
            <Checkbox key={event} value={event} label={label} />
          ))}
        </Stack>
      </Checkbox.Group>
    </SavingForm>
  );
}
