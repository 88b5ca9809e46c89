import { Button, Stack, Text } from "@mantine/core";

import type { WarningGroup } from "../../api/types";
import { Section } from "../../components/layout";
import { Prose } from "../../components/Prose";
import { Empty } from "../../components/states";
import { formatCode } from "../../format";
import { useRunView } from "./useRunView";

const UNFOLDED = 3;

export function Warnings({ warnings }: { warnings: WarningGroup[] }) {
  if (warnings.length === 0) return <Empty title="There are no warnings" />;
  return warnings.map(({ code, advice, messages }) => (
    <Section key={code + advice} title={formatCode(code).replace(/^./, (first) => first.toUpperCase())}>
      <Messages messages={messages.slice(0, UNFOLDED)} />
      {messages.length > UNFOLDED && (
        <details>
          <summary>{messages.length - UNFOLDED} more</summary>
          <Messages messages={messages.slice(UNFOLDED)} />
        </details>
      )}
      {advice && (
        <Text size="sm">
          <b>Advice:</b> <Prose>{advice}</Prose>
        </Text>
      )}
      <SkipFirst code={code} />
    </Section>
  ));
}

function Messages({ messages }: Pick<WarningGroup, "messages">) {
  return (
    <Stack gap={6}>
      {messages.map(({ text, about }) => (
        <Text key={text} size="sm">
          {text}{" "}
          {about && (
            <Text span inherit c="dimmed">
              In {about}.
            </Text>
          )}
        </Text>
      ))}
    </Stack>
  );
}

/** Shows a button that does what `--skip-first` does, or undoes it, beside the warnings about first samples. */
function SkipFirst({ code }: { code: string }) {
  const [view, show] = useRunView();
  const skipping = code === "skipped_samples" || code === "shared_cold_sample";
  if (!skipping && (code !== "cold_first_sample" || view.skip)) return null;
  return (
    <Button size="xs" variant="default" w="fit-content" onClick={() => show({ skip: skipping ? 0 : 1 })}>
      {skipping ? "Count every sample" : "Set first samples aside"}
    </Button>
  );
}
