import type { TextInputProps } from "@mantine/core";

/** Puts a field's help below its input. Above it, texts of unequal length would push a row's inputs out of line. */
export const HELP_BELOW: Pick<TextInputProps, "inputWrapperOrder" | "errorProps"> = {
  inputWrapperOrder: ["label", "input", "error", "description"],
  // Mantine's own red is too faint for small text.
  errorProps: { c: "var(--mantine-color-red-light-color)" },
};
