import { Radio, Stack } from "@mantine/core";

import type { NewRun } from "../../api/types";
import { Note, Section } from "../../components/layout";
import type { Editing } from "./draft";

export function QuestionFields({ request, draft, change }: Editing & { request: NewRun }) {
  // Changing the question clears the settings and the amount, since they mean something else under the other one.
  const ask = (find?: true) =>
    change({ find, settings: undefined, combined: undefined, rounds: undefined, until: undefined, time: undefined });
  return (
    <Section title="Question">
      <Stack gap="xs" role="radiogroup" aria-label="Question">
        <Radio name="question" label="Compare settings that I choose" checked={!draft.find} onChange={() => ask()} />
        <Radio
          name="question"
          label="Find what costs the most"
          description="Screens the machine’s mitigations in a few boots, then measures further only where the answer is still unclear."
          checked={Boolean(draft.find)}
          onChange={() => ask(true)}
        />
      </Stack>
      {draft.find && request.settings.length > 0 && <Note>Only among {request.settings.join(", ")}.</Note>}
    </Section>
  );
}
