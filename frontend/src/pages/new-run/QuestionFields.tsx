import { Paper, Radio, SimpleGrid } from "@mantine/core";

import { type Editing, type Question, QUESTIONS } from "./draft";
import { questionOf } from "./questions";

const WORDS: Record<Question, { label: string; description: string }> = {
  all: { label: "What do all mitigations cost here?", description: "The kernel’s defaults against all of them off." },
  find: { label: "Which one costs most?", description: "Screens the mitigations in a few boots." },
  use: { label: "What can I safely switch off?", description: "Only the settings that would cover its use." },
  chosen: { label: "Compare settings that I choose", description: "The full form. Some settings need no reboot." },
};

export function QuestionFields({ draft, change }: Editing) {
  const asked = questionOf(draft);
  return (
    <SimpleGrid cols={{ base: 1, sm: 2, lg: 4 }} verticalSpacing="xs" role="radiogroup" aria-label="Question">
      {QUESTIONS.map((question) => (
        <Paper
          key={question}
          p="sm"
          bd={question === asked ? "1px solid var(--mantine-primary-color-filled)" : undefined}
          style={{ cursor: "pointer" }}
          // The radio's own clicks and arrow keys arrive here too.
          onClick={() => question !== asked && change({ question, find: undefined })}
        >
          <Radio
            name="question"
            {...WORDS[question]}
            styles={{ label: { fontWeight: 600, cursor: "inherit" } }}
            checked={question === asked}
            readOnly
          />
        </Paper>
      ))}
    </SimpleGrid>
  );
}
