import { Box, Container, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { alarmsQuery } from "../api/alarms";
import type { Alarm } from "../api/types";
import { count } from "../format";
import { TextLink } from "./links";
import { usePages } from "./usePages";

const UNFOLDED = 4;
const PAGE_LINES = 50;
const WORDS: Record<Alarm["kind"], string> = {
  weakened: "is weakened now",
  overdue: "is overdue: its agent has gone silent",
  lost: "is lost: its agent has been silent for a long time",
  unrestored: "is unrestored: nothing shows that its original state is back",
};

/**
 * Lists the machines that are weakened, overdue, lost or unrestored. It is on every page, so that nobody misses one.
 */
export function AlarmBanner() {
  const { data: alarms = [], isError } = useQuery(alarmsQuery);
  const { shown, pager } = usePages(alarms.slice(UNFOLDED), PAGE_LINES, "Pages of the alarms");
  if (alarms.length === 0 && !isError) return null;
  const colour = alarms.some(({ kind }) => kind === "lost" || kind === "unrestored") ? "red" : "orange";
  const line = (alarm: Alarm) => <AlarmLine key={`${alarm.machine_id} ${alarm.run_id}`} alarm={alarm} />;
  return (
    <Box
      component="section"
      aria-label="Alarms"
      aria-live="polite"
      py="xs"
      bg={`var(--mantine-color-${colour}-light)`}
      style={{ borderBottom: `2px solid var(--mantine-color-${colour}-filled)` }}
    >
      <Container size={1200}>
        {isError && <Text size="sm">The service could not be asked which machines are weakened now.</Text>}
        {alarms.slice(0, UNFOLDED).map(line)}
        {alarms.length > UNFOLDED && (
          <details>
            <summary>and {count(alarms.length - UNFOLDED, "other machine")}</summary>
            {shown.map(line)}
            {pager}
          </details>
        )}
      </Container>
    </Box>
  );
}

function AlarmLine({ alarm }: { alarm: Alarm }) {
  const look = { c: "inherit", underline: "always" } as const;
  return (
    <Text size="sm">
      <TextLink to="/machines/$machineId" params={{ machineId: String(alarm.machine_id) }} fw={700} {...look}>
        {alarm.machine}
      </TextLink>{" "}
      {WORDS[alarm.kind]}.{alarm.kind !== "weakened" && alarm.may_be_weakened && " It may be weakened."}{" "}
      <TextLink to="/runs/$runId" params={{ runId: alarm.run_id }} {...look}>
        See the run
      </TextLink>
    </Text>
  );
}
