import { TextInput, type TextInputProps } from "@mantine/core";
import { useState } from "react";

/**
 * Shows a text input that reports its value only on Enter or when it loses focus. Each report makes the service read
 * every file again, which is wasted on a half-typed pattern.
 */
export function SettledInput({
  value,
  onSettle,
  ...props
}: Omit<TextInputProps, "value"> & { value: string; onSettle: (text: string) => void }) {
  const [typed, setTyped] = useState<string>();
  function settle() {
    if (typed !== undefined && typed.trim() !== value) onSettle(typed.trim());
    setTyped(undefined);
  }
  return (
    <TextInput
      {...props}
      spellCheck={false}
      value={typed ?? value}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onBlur={settle}
      onKeyDown={(event) => event.key === "Enter" && settle()}
    />
  );
}
