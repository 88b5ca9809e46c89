import { TextInput } from "@mantine/core";
import { useState } from "react";

import type { Choice } from "../../api/types";

/** Shows a choice whose value is typed. It applies the value on Enter or when the field loses focus. */
export function TypedChoice({ choice, choose }: { choice: Choice; choose: (value: string) => void }) {
  const [typed, setTyped] = useState<string>();
  function send() {
    if (typed !== undefined && typed !== choice.value) choose(typed);
    setTyped(undefined);
  }
  return (
    <TextInput
      size="xs"
      w={175}
      inputMode="decimal"
      label={choice.label}
      value={typed ?? choice.value}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onBlur={send}
      onKeyDown={(event) => event.key === "Enter" && send()}
    />
  );
}
