import { Group, Radio, SimpleGrid, Stack } from "@mantine/core";
import { useId } from "react";

import { type Amount, MINUTES, PRECISION, ROUNDS } from "../amounts";
import { NumberField } from "./NumberField";

const NOTHING = { rounds: undefined, until: undefined, time: undefined };
const CHOICES = [
  { by: "rounds", label: "A number of rounds", start: {} },
  { by: "until", label: "To a precision", start: { until: 2 } },
  { by: "time", label: "For a time", start: { time: 10 } },
] as const;
const NARROW = { wrapper: { maxWidth: 320 } };

/** Lets the user ask for a number of rounds, a precision or a time. */
export function AmountFields({ amount, change }: { amount: Amount; change: (amount: Amount) => void }) {
  const name = useId();
  const chosen = (["time", "until"] as const).find((by) => amount[by] !== undefined) ?? "rounds";
  return (
    <Stack gap="xs">
      <Group role="radiogroup" aria-label="How much to measure" gap="8px 16px">
        {CHOICES.map(({ by, label, start }) => (
          <Radio
            key={by}
            name={name}
            label={label}
            checked={by === chosen}
            onChange={() => change({ ...NOTHING, ...start })}
          />
        ))}
      </Group>
      <SimpleGrid cols={{ base: 1, xs: chosen === "until" ? 2 : 1 }}>
        {chosen === "until" && (
          <NumberField
            rule={PRECISION}
            label="Until within ±%"
            description="Adds rounds until every interval is that narrow."
            value={amount.until}
            onChange={(until) => change({ until: until ?? "" })}
          />
        )}
        {chosen === "time" ? (
          <NumberField
            rule={MINUTES}
            label="Minutes"
            description="For each machine. It plans as many rounds as fit."
            styles={NARROW}
            value={amount.time}
            onChange={(time) => change({ time: time ?? "" })}
          />
        ) : (
          <NumberField
            rule={ROUNDS}
            label={chosen === "until" ? "Most rounds" : "Rounds"}
            description={
              chosen === "until"
                ? "If empty, 30, or up to 120 where rounds are short."
                : "A round measures each setting once. If empty, 5, or up to 20 where rounds are short."
            }
            placeholder="automatic"
            styles={NARROW}
            value={amount.rounds}
            onChange={(rounds) => change({ rounds })}
          />
        )}
      </SimpleGrid>
    </Stack>
  );
}
