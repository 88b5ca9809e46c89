import { TextInput, type TextInputProps } from "@mantine/core";
import { useEffect, useRef } from "react";

import { asTyped, type NumberRule, readNumber, type Typed } from "../numbers";
import { HELP_BELOW } from "./fieldLayout";

interface Props extends Omit<TextInputProps, "value" | "onChange"> {
  rule: NumberRule;
  value: Typed | undefined;
  /** Receives `undefined` when the field is emptied. */
  onChange: (typed: Typed | undefined) => void;
}

/** Takes a number. It drops no keystroke, since that would turn 1.5 into 15, and says what is wrong instead. */
export function NumberField({ rule, value, onChange, ...props }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const { problem } = readNumber(value, rule);
  // This keeps a surrounding form from being sent.
  useEffect(() => input.current?.setCustomValidity(problem ?? ""), [problem]);
  return (
    <TextInput
      {...HELP_BELOW}
      {...props}
      ref={input}
      // Mantine's own red is too faint for text.
      style={{ "--mantine-color-error": "var(--mantine-color-red-light-color)" }}
      inputMode={rule.whole ? "numeric" : "decimal"}
      autoComplete="off"
      value={value ?? ""}
      error={problem}
      onChange={({ currentTarget }) => onChange(currentTarget.value.trim() ? asTyped(currentTarget.value) : undefined)}
    />
  );
}
