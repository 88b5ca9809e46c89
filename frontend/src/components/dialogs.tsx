import { Anchor, Button, Group, Modal, type ModalProps, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { Failure } from "./states";

/** Shows a dialog that holds what the user typed, or what is shown only once. A click beside it does not close it. */
export function FormDialog(props: ModalProps) {
  return <Modal closeOnClickOutside={false} closeButtonProps={{ "aria-label": "Close" }} {...props} />;
}

interface FormProps {
  save: () => Promise<unknown>;
  /** The title of the error that is shown if saving fails. */
  failed: string;
  close: () => void;
  children: ReactNode;
}

/** Wraps a dialog's fields in a form with Back and Save buttons, and closes the dialog once saving succeeds. */
export function SavingForm({ save, failed, close, children }: FormProps) {
  const saving = useMutation({ mutationFn: save, onSuccess: close });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        saving.mutate();
      }}
    >
      <Stack gap="sm">
        {children}
        {saving.error && <Failure title={failed} error={saving.error} />}
        <Group justify="flex-end">
          <Button variant="default" onClick={close}>
            Back
          </Button>
          <Button type="submit" loading={saving.isPending}>
            Save
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

interface Deleting {
  name: string;
  remove: () => Promise<unknown>;
}

export function DeleteLink({ kind, ...deleting }: Deleting & { kind: "setting" | "suite" }) {
  const [asking, { open, close }] = useDisclosure();
  const consequence = "It is deleted for everyone. Existing runs keep the definition that they started with.";
  return (
    <>
      <Anchor component="button" size="xs" aria-label={`Delete ${deleting.name}`} onClick={open}>
        Delete
      </Anchor>
      <DeleteDialog {...deleting} {...{ asking, close, consequence }} what={`the ${kind}`} />
    </>
  );
}

export function ConfirmDelete(props: Deleting & { consequence: string }) {
  const [asking, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        Delete
      </Button>
      <DeleteDialog {...props} {...{ asking, close }} what="it" />
    </>
  );
}

function DeleteDialog(props: Deleting & { consequence: string; what: string; asking: boolean; close: () => void }) {
  const deleting = useMutation({ mutationFn: props.remove, onSuccess: props.close });
  return (
    <Confirmation
      asking={props.asking}
      close={props.close}
      title={`Delete ${props.name}?`}
      acting={deleting}
      label={`Delete ${props.what}`}
      backLabel="Keep it"
      failed="It was not deleted"
    >
      {props.consequence}
    </Confirmation>
  );
}

interface ConfirmationProps {
  asking: boolean;
  close: () => void;
  title: string;
  acting: Pick<UseMutationResult<unknown, Error, void>, "mutate" | "error" | "isPending">;
  label: string;
  backLabel?: string;
  /** The title of the error that is shown if the action fails. */
  failed: string;
  /** The text that explains what the action will do. */
  children: ReactNode;
}

/** Shows a dialog that asks the user to confirm a destructive action. */
export function Confirmation(props: ConfirmationProps) {
  const { asking, close, title, acting, label, backLabel = "Back", failed, children } = props;
  return (
    <Modal opened={asking} onClose={close} title={title} withCloseButton={false}>
      <Text size="sm">{children}</Text>
      {acting.error && <Failure title={failed} error={acting.error} />}
      <Group justify="flex-end" mt="md">
        <Button variant="default" onClick={close}>
          {backLabel}
        </Button>
        <Button color="red" loading={acting.isPending} onClick={() => acting.mutate()}>
          {label}
        </Button>
      </Group>
    </Modal>
  );
}
