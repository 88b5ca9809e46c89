import { Radio, Stack } from "@mantine/core";

import { Section } from "../../components/layout";
import { type Editing, type Use, USES } from "./draft";
import { chosenUse } from "./questions";

const WORDS: Record<Use, string> = {
  trusted: "Only trusted software",
  users: "Untrusted local users or containers",
  guests: "Untrusted guests",
  tenants: "Both users and guests that are untrusted",
};

export function UseFields({ draft, change }: Editing) {
  return (
    <Section
      title="Who runs code on it"
      description="It measures the kernel’s defaults, and the few settings that are forecast to cover this use."
    >
      <Stack gap="xs" role="radiogroup" aria-label="Use">
        {USES.map((use) => (
          <Radio
            key={use}
            name="use"
            label={WORDS[use]}
            checked={use === chosenUse(draft)}
            onChange={() => change({ use })}
          />
        ))}
      </Stack>
    </Section>
  );
}
