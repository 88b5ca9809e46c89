import { TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { useEffect, useRef } from "react";

const TYPING_MS = 300;

/** Shows a text filter that calls `settle` once typing pauses. It also follows changes to `value`, as after Back. */
export function TypedField({
  value,
  settle,
  ...field
}: {
  label: string;
  type: string;
  placeholder?: string;
  flex?: string;
  value: string;
  settle: (value: string) => void;
}) {
  const input = useRef<HTMLInputElement>(null);
  const settleSoon = useDebouncedCallback(settle, TYPING_MS);
  useEffect(() => {
    if (input.current && !settleSoon.isPending() && input.current.value !== value) input.current.value = value;
  }, [value, settleSoon]);
  return (
    <TextInput
      ref={input}
      size="xs"
      {...field}
      defaultValue={value}
      onChange={(event) => settleSoon(event.currentTarget.value)}
    />
  );
}
