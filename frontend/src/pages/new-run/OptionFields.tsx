import { NativeSelect, NumberInput, SimpleGrid, TextInput } from "@mantine/core";

import type { Estimate, NewRun } from "../../api/types";
import { distinct } from "../../collections";
import { InterleaveField } from "../../components/InterleaveField";
import { Section } from "../../components/layout";
import type { Editing } from "./draft";
import type { Offers } from "./offers";

const WHOLE = { min: 1, allowDecimal: false, allowNegative: false };
// Help goes below the input. Above it, texts of unequal length would push the inputs out of line.
const HELP_BELOW = {
  inputWrapperOrder: ["label", "input", "description"] satisfies ("label" | "input" | "description")[],
};

export function OptionFields(props: Editing & { offers: Offers; request: NewRun; estimate?: Estimate }) {
  const { offers, request, estimate, draft, change } = props;
  const crossed = request.factors.length > 0 ? (estimate?.machines ?? []).flatMap((plan) => plan.settings) : [];
  const baselines = distinct([...request.settings, ...crossed.map(({ name }) => name), request.baseline ?? []].flat());
  const mechanism = offers.mechanisms.find(({ name }) => name === draft.mechanism);
  return (
    <Section title="Options">
      <SimpleGrid cols={{ base: 1, xs: 2, sm: 3 }}>
        {draft.find ? (
          <NumberInput
            {...HELP_BELOW}
            allowNegative={false}
            label="Smallest cost to look for, %"
            description="No more trials are spent on costs below this."
            placeholder="3"
            value={draft.until ?? ""}
            onChange={(until) => change({ until: until === "" ? undefined : until })}
          />
        ) : (
          <NativeSelect
            {...HELP_BELOW}
            label="Baseline"
            description="What the others are compared with."
            data={baselines}
            value={request.baseline ?? baselines[0] ?? ""}
            disabled={baselines.length === 0}
            onChange={(event) => change({ baseline: event.currentTarget.value })}
          />
        )}
        <TextInput
          {...HELP_BELOW}
          label="Name"
          description="Optional. For finding the run again."
          value={draft.name ?? ""}
          onChange={(event) => change({ name: event.currentTarget.value || undefined })}
        />
        <NativeSelect
          {...HELP_BELOW}
          label="Mechanism"
          description={mechanism?.description ?? "How a boot setting is booted, once."}
          data={[
            { value: "", label: "each machine’s own" },
            ...offers.mechanisms.map(({ name, unavailable }) => ({
              value: name,
              label: unavailable ? `${name} (unavailable)` : name,
            })),
            ...(draft.mechanism && !mechanism ? [draft.mechanism] : []),
          ]}
          value={draft.mechanism ?? ""}
          onChange={(event) => change({ mechanism: event.currentTarget.value || undefined })}
        />
        <NumberInput
          {...WHOLE}
          {...HELP_BELOW}
          label="Machines at a time"
          description="By default, one if the run changes machines, and otherwise all."
          value={draft.parallel ?? ""}
          onChange={(parallel) => change({ parallel: parallel || undefined })}
        />
        <NumberInput
          {...HELP_BELOW}
          allowNegative={false}
          label="Time budget, in minutes"
          description="A limit for each machine. Only rounds that fit are started."
          placeholder="none"
          value={draft.minutes ?? ""}
          onChange={(minutes) => change({ minutes: minutes === "" ? undefined : minutes })}
        />
        {draft.seed !== undefined && (
          <NumberInput
            {...WHOLE}
            {...HELP_BELOW}
            min={0}
            label="Seed"
            description="Keeps the earlier run’s order within each round. Empty it for a new order."
            value={draft.seed}
            onChange={(seed) => change({ seed: seed === "" ? undefined : Number(seed) })}
          />
        )}
      </SimpleGrid>
      <InterleaveField checked={!draft.blocks} change={(checked) => change({ blocks: !checked || undefined })} />
    </Section>
  );
}
