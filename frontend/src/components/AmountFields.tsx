import { Group, NumberInput, Radio, SimpleGrid, Stack } from "@mantine/core";
import { useId } from "react";

import type { Amount } from "../amounts";

const NOTHING = { rounds: undefined, until: undefined, time: undefined };
const CHOICES = [
  { by: "rounds", label: "A number of rounds", start: {} },
  { by: "until", label: "To a precision", start: { until: 2 } },
  { by: "time", label: "For a time", start: { time: 10 } },
] as const;
const FIELD = {
  allowNegative: false,
  inputWrapperOrder: ["label", "input", "description"] satisfies ("label" | "input" | "description")[],
};

/** Lets the user ask for a number of rounds, a precision or a time. */
export function AmountFields({ amount, change }: { amount: Amount; change: (amount: Amount) => void }) {
  const name = useId();
  const chosen = (["time", "until"] as const).find((by) => amount[by] !== undefined) ?? "rounds";
  return (
    <Stack gap="sm">
      <Group role="radiogroup" aria-label="How much to measure">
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
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        {chosen === "until" && (
          <NumberInput
            {...FIELD}
            min={0.1}
            max={50}
            label="Until within ±%"
            description="Adds rounds until every interval is that narrow."
            value={amount.until}
            onChange={(until) => change({ until })}
          />
        )}
        {chosen === "time" ? (
          <NumberInput
            {...FIELD}
            label="Minutes"
            description="For each machine. It plans as many rounds as fit."
            value={amount.time}
            onChange={(time) => change({ time })}
          />
        ) : (
          <NumberInput
            {...FIELD}
            min={1}
            allowDecimal={false}
            label={chosen === "until" ? "Most rounds" : "Rounds"}
            description={
              chosen === "until"
                ? "If empty, 30, or up to 120 where rounds are short."
                : "More rounds narrow the intervals. If empty, 5, or up to 20 where rounds are short."
            }
            placeholder="automatic"
            value={amount.rounds ?? ""}
            onChange={(rounds) => change({ rounds: rounds === "" ? undefined : rounds })}
          />
        )}
      </SimpleGrid>
    </Stack>
  );
}
