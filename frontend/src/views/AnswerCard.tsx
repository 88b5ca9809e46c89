import { Alert, Badge, Box, Button, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { type ReactNode, useState } from "react";

import type { Answer } from "../api/types";
import { Prose } from "../components/Prose";

const TRUST = {
  solid: { word: "Solid", colour: "teal" },
  fair: { word: "Fair", colour: "yellow" },
  weak: { word: "Weak", colour: "orange" },
};
const MOST_LABELS = 6;

interface Props {
  answer: Answer;
  /** What went wrong, or must be known at once. It stands beside the figure. */
  beside?: ReactNode;
  /** What else opens under "Method and details". */
  method?: ReactNode;
  /** The links that lead on from the answer. */
  links?: ReactNode;
}

export function AnswerCard(props: Props) {
  return (
    <Paper component="section" p={{ base: "sm", xs: "md" }} aria-label="Answer" aria-live="polite">
      <AnswerText {...props} />
    </Paper>
  );
}

/** Shows an answer in the service's own words: its figure, how far to trust it, what is missing, and its caveats. */
export function AnswerText({ answer, beside, method, links }: Props) {
  const { headline, figure, trust, caveats = [], details = [] } = answer;
  const [inFull, setInFull] = useState(false);
  const gaps = caveats.filter((each) => each.is_gap);
  // A complete answer with no figure is all words, so none of them is folded away.
  const leading = figure || gaps.length > 0 ? answer.leading_details : details.length;
  const hasMore = Boolean(method) || leading < details.length;
  const unfolding = hasMore && (
    <Button
      size="compact-xs"
      variant="subtle"
      w="fit-content"
      aria-expanded={inFull}
      onClick={() => setInFull(!inFull)}
    >
      Method and details
    </Button>
  );
  return (
    <Stack gap="xs">
      <div className="answer">
        {figure && (
          <Box className="key-figure" role="group" aria-label="Key figure" data-trust={trust?.level}>
            <Text size="sm" fw={600}>
              {figure.name}
            </Text>
            <p>
              <strong>{figure.number}</strong> <span className="nowrap">{figure.range}</span>
            </p>
            <Text size="sm">{figure.sides}</Text>
          </Box>
        )}
        <Stack gap={6} className="answer-words">
          <Title order={2} fz={figure ? "md" : { base: 18, xs: 22 }} fw={figure ? 400 : 600}>
            {headline}
          </Title>
          {trust && (
            <Text size="sm" component="div">
              <Badge color={TRUST[trust.level].colour} mr={6}>
                {answer.complete ? TRUST[trust.level].word : "Incomplete"}
              </Badge>
              {trust.text}
            </Text>
          )}
          {gaps.length > 0 && (
            <Alert
              color="orange"
              role="note"
              p="xs"
              aria-label="What is missing"
              hidden={gaps.every((each) => headline.includes(each.message))}
            >
              <Lines lines={gaps.map((each) => each.message)} codes={gaps.map((each) => each.code)} />
            </Alert>
          )}
          {beside}
          <Lines lines={details.slice(0, leading)} />
          <Caveats caveats={caveats.filter((each) => !each.is_gap)} />
          {!links && unfolding}
        </Stack>
      </div>
      {links && (
        <Group gap="xs" justify="space-between">
          <Group gap="xs">{links}</Group>
          {unfolding}
        </Group>
      )}
      {hasMore && (
        <div hidden={!inFull}>
          <Stack gap={6} className="ruled">
            <Lines lines={details.slice(leading)} />
            {method}
          </Stack>
        </div>
      )}
    </Stack>
  );
}

export function Lines({ lines, codes = [] }: { lines: string[]; codes?: string[] }) {
  return lines.map((line, index) => (
    <Text key={index} size="sm" data-caveat={codes[index]}>
      <Prose>{line}</Prose>
    </Text>
  ));
}

/** Shows each caveat as a short label, which opens to its explanation. */
function Caveats({ caveats }: { caveats: NonNullable<Answer["caveats"]> }) {
  const [opened, setOpened] = useState<string>();
  const [showsAll, setShowsAll] = useState(false);
  if (caveats.length === 0) return null;
  const labelled = showsAll || caveats.length <= MOST_LABELS ? caveats : caveats.slice(0, MOST_LABELS - 1);
  const look = { size: "compact-xs", radius: "xl", fw: 500 };
  return (
    <div role="group" aria-label="Caveats">
      <Group gap={6}>
        {labelled.map(({ code, label }) => (
          <Button
            key={code}
            {...look}
            variant={code === opened ? "filled" : "default"}
            aria-expanded={code === opened}
            rightSection={<span aria-hidden>{code === opened ? "−" : "+"}</span>}
            onClick={() => setOpened(code === opened ? undefined : code)}
          >
            {label}
          </Button>
        ))}
        {labelled.length < caveats.length && (
          <Button {...look} variant="subtle" onClick={() => setShowsAll(true)}>
            {caveats.length - labelled.length} more
          </Button>
        )}
      </Group>
      {caveats.map(({ code, message }) => (
        <Text key={code} size="sm" mt={6} data-caveat={code} hidden={code !== opened}>
          <Prose>{message}</Prose>
        </Text>
      ))}
    </div>
  );
}
