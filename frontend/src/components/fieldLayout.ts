import type { TextInputProps } from "@mantine/core";

/** Puts a field's help below its input. Above it, texts of unequal length would push a row's inputs out of line. */
export const HELP_BELOW: Pick<TextInputProps, "inputWrapperOrder"> = {
  inputWrapperOrder: ["label", "input", "error", "description"],
};
