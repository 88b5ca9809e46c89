import { Button, type ButtonProps } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { Confirmation } from "./dialogs";

interface Props extends ButtonProps {
  label: string;
  /** Names the row that the button acts on, for screen readers. */
  of?: string;
  question: string;
  /** The label of the button that answers yes. */
  consent: string;
  act: () => unknown;
  /** The text that explains what the action will do. */
  children: ReactNode;
}

/** Shows a small button for an action that destroys or grants something. It asks before it acts. */
export function ActionButton({ label, of, question, consent, act, children, ...look }: Props) {
  const [asking, { open, close }] = useDisclosure();
  const acting = useMutation({ mutationFn: () => Promise.resolve(act()), onSuccess: close });
  function ask() {
    acting.reset();
    open();
  }
  return (
    <>
      <Button size="compact-xs" variant="default" aria-label={of && `${label}: ${of}`} {...look} onClick={ask}>
        {label}
      </Button>
      <Confirmation {...{ asking, close, acting }} title={question} label={consent} failed="Nothing was changed">
        {children}
      </Confirmation>
    </>
  );
}
