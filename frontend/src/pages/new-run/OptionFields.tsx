import { NativeSelect, Paper, SimpleGrid, TextInput } from "@mantine/core";
import { useState } from "react";

import { HELP_BELOW } from "../../components/fieldLayout";
import { Fold } from "../../components/Fold";
import { InterleaveField } from "../../components/InterleaveField";
import { NumberField } from "../../components/NumberField";
import type { Editing } from "./draft";
import type { Offers } from "./offers";
import { BUDGET, PARALLEL, SEED } from "./rules";

export function OptionFields({ offers, draft, change }: Editing & { offers: Offers }) {
  const mechanism = offers.mechanisms.find(({ name }) => name === draft.mechanism);
  const [hasSeed] = useState(draft.seed !== undefined);
  const hasAny = hasSeed || [draft.name, draft.mechanism, draft.parallel, draft.minutes, draft.blocks].some(Boolean);
  return (
    <Paper px="md" py="xs">
      <Fold title="More options" open={hasAny}>
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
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
          <NumberField
            rule={PARALLEL}
            label="Machines at a time"
            description="By default, one if the run changes machines, and otherwise all."
            value={draft.parallel}
            onChange={(parallel) => change({ parallel })}
          />
          <NumberField
            rule={BUDGET}
            label="Time budget, in minutes"
            description="A limit for each machine. Only rounds that fit are started."
            placeholder="none"
            value={draft.minutes}
            onChange={(minutes) => change({ minutes })}
          />
          {(hasSeed || draft.seed !== undefined) && (
            <NumberField
              rule={SEED}
              label="Seed"
              description="Keeps the earlier run’s order within each round. Empty it for a new order."
              value={draft.seed}
              onChange={(seed) => change({ seed })}
            />
          )}
        </SimpleGrid>
        <InterleaveField checked={!draft.blocks} change={(checked) => change({ blocks: !checked || undefined })} />
      </Fold>
    </Paper>
  );
}
