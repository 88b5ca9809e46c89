import { Progress, Stack, Text } from "@mantine/core";

export interface Step {
  label: string;
  /** How much is done, from 0 to 1. It is absent while the amount of work is unknown. */
  fraction?: number;
}

export function StepProgress({ label, fraction }: Step) {
  return (
    <Stack gap={4} role="status" w="100%">
      <Text size="sm">{label}</Text>
      <Progress aria-label={label} value={100 * (fraction ?? 1)} animated={fraction === undefined} />
    </Stack>
  );
}
