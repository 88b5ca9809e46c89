import { Paper, Stack, Text, Title } from "@mantine/core";

import type { Run } from "../../api/types";
import { CommandLine } from "../../components/CommandLine";
import { Note } from "../../components/layout";

/** Tells the user what to boot by hand, when the run uses the mechanism `manual`. */
export function Instructions({ run }: { run: Run }) {
  return run.jobs.map(
    ({ machine, instruction }, index) =>
      instruction && (
        <Paper key={index} role="alert" aria-label={`Reboot ${machine} by hand`} p="lg" bd="2px solid orange.6">
          <Stack gap="sm">
            <Title order={2} fz={21}>
              Reboot {machine} by hand
            </Title>
            {instruction.split(/`([^`]+)`/).map((part, place) =>
              // The parts in backticks are at the odd places.
              place % 2 === 1 ? (
                <CommandLine key={place}>{part}</CommandLine>
              ) : (
                part.trim() && <Text key={place}>{part}</Text>
              ),
            )}
            <Note>The run waits for you. Once the agent is running again, it verifies the boot and goes on.</Note>
          </Stack>
        </Paper>
      ),
  );
}
