import { Button, Stack } from "@mantine/core";
import type { UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { Failure } from "./states";

interface Props {
  sending: Pick<UseMutationResult<unknown, Error, void>, "mutate" | "error" | "isPending">;
  label: string;
  /** The title of the error that is shown if sending fails. */
  failed: string;
  children: ReactNode;
}

/** Wraps fields in a form with one submit button. It is for pages; dialogs use `SavingForm`. */
export function Form({ sending, label, failed, children }: Props) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        sending.mutate();
      }}
    >
      <Stack gap="sm">
        {children}
        {sending.error && <Failure title={failed} error={sending.error} />}
        <Button type="submit" w="fit-content" loading={sending.isPending}>
          {label}
        </Button>
      </Stack>
    </form>
  );
}
