import { Button, Group, Text, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { FormDialog } from "./dialogs";

interface Props {
  label: string;
  title: string;
  consequence: string;
  act: (reason: string) => Promise<unknown>;
}

/** Shows a button that asks for a reason in a dialog, and then calls `act` with that reason. */
export function ReasonButton({ label, title, consequence, act }: Props) {
  const [asking, { open, close }] = useDisclosure();
  const [reason, setReason] = useState("");
  const acting = useMutation({ mutationFn: act, onSuccess: close });
  return (
    <>
      <Button size="xs" variant="default" onClick={open}>
        {label}
      </Button>
      <FormDialog opened={asking} onClose={close} title={title} withCloseButton={false}>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            acting.mutate(reason);
          }}
        >
          <Text size="sm">{consequence}</Text>
          <TextInput
            label="Reason"
            mt="sm"
            required
            data-autofocus
            value={reason}
            error={acting.error?.message}
            onChange={(event) => setReason(event.currentTarget.value)}
          />
          <Group justify="flex-end" mt="md">
            <Button variant="default" onClick={close}>
              Back
            </Button>
            <Button type="submit" color="red" disabled={!reason.trim()} loading={acting.isPending}>
              {label}
            </Button>
          </Group>
        </form>
      </FormDialog>
    </>
  );
}
