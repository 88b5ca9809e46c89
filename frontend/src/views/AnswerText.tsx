import { Alert, List, Stack, Text, Title } from "@mantine/core";

import type { Answer } from "../api/types";
import { Prose } from "../components/Prose";

/** Shows an answer in the service's own words. Caveats about missing data come right under the headline. */
export function AnswerText({ answer }: { answer: Answer }) {
  const { headline, caveats = [], details = [] } = answer;
  const [gaps, others] = [caveats.filter((each) => each.is_gap), caveats.filter((each) => !each.is_gap)];
  return (
    <Stack gap={6}>
      <Title order={2} fz={{ base: 18, xs: 21 }}>
        {headline}
      </Title>
      {gaps.length > 0 && (
        <Alert color="orange" role="note" py="xs" aria-label="What is missing">
          {gaps.map(({ code, message }) => (
            <Text key={code} size="sm" data-caveat={code}>
              <Prose>{message}</Prose>
            </Text>
          ))}
        </Alert>
      )}
      <Stack gap={2}>
        {details.map((line) => (
          <Text key={line} size="sm">
            <Prose>{line}</Prose>
          </Text>
        ))}
      </Stack>
      {others.length > 0 && (
        <List size="sm" aria-label="Caveats">
          {others.map(({ code, message }) => (
            <List.Item key={code} data-caveat={code}>
              <Prose>{message}</Prose>
            </List.Item>
          ))}
        </List>
      )}
    </Stack>
  );
}
