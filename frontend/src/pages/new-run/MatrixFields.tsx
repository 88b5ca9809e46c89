import { Button, CloseButton, Group, MultiSelect, Stack, Title } from "@mantine/core";

import { groupBy } from "../../collections";
import { Note } from "../../components/layout";
import { SETTING_GROUPS } from "../../settingOffers";
import { HOST } from "../../switches";
import type { Editing } from "./draft";
import type { Offers } from "./offers";

const MOST_FACTORS = 6;
const EXAMPLES = [
  [["no-pti"], ["no-pcid"], ["retpoline-build"]],
  [
    ["kernel=running", "kernel=newest"],
    ["default", "off"],
  ],
];

export function MatrixFields({ offers, hasHost, draft, change }: Editing & { offers: Offers; hasHost: boolean }) {
  const factors = draft.factors ?? [];
  const choices = levelChoices(offers, hasHost);
  const known = choices.flatMap(({ items }) => items);
  // Changing the factors clears the baseline, which may name a combination that no longer exists.
  const set = (next: string[][]) => change({ factors: next.length > 0 ? next : undefined, baseline: undefined });
  const examples = factors.length > 0 ? [] : EXAMPLES.filter((each) => each.flat().every((it) => known.includes(it)));
  return (
    <Stack gap="xs" role="group" aria-label="Matrix" className="ruled">
      <div>
        <Title order={3}>Matrix</Title>
        <Note>
          Adds every combination of one level of each factor. A factor with only one setting is measured both without
          and with it.
        </Note>
      </div>
      {factors.map((levels, index) => (
        <Group key={index} gap="xs" wrap="nowrap" align="flex-end">
          <MultiSelect
            label={`Factor ${index + 1}${levels.length === 1 ? ": without and with" : ""}`}
            placeholder={levels.length === 0 ? "Choose its levels" : undefined}
            flex={1}
            miw={0}
            searchable
            data={choices}
            value={levels}
            onChange={(chosen) => set(factors.with(index, chosen))}
          />
          <CloseButton
            mb={4}
            aria-label={`Remove factor ${index + 1}`}
            onClick={() => set(factors.toSpliced(index, 1))}
          />
        </Group>
      ))}
      <Group gap="xs">
        <Button
          variant="default"
          size="xs"
          disabled={factors.length >= MOST_FACTORS}
          onClick={() => set([...factors, []])}
        >
          Add a factor
        </Button>
        {examples.map((example) => (
          <Button key={String(example)} variant="light" size="xs" onClick={() => set(example)}>
            Try {example.map((levels) => levels.join("/").replace("/kernel=", "/")).join(" × ")}
          </Button>
        ))}
      </Group>
    </Stack>
  );
}

function levelChoices({ settings, kernels }: Offers, hasHost: boolean): { group: string; items: string[] }[] {
  const usable = settings.filter((offer) => offer.available);
  const ofMachine = usable.filter(({ group }) => group !== "workload");
  const versions = usable.some(({ group }) => group === "boot") ? ["running", "newest", ...kernels] : [];
  const levels = [
    ...usable.map(({ name, group }) => ({ name, group: SETTING_GROUPS[group].title })),
    ...versions.map((version) => ({ name: `kernel=${version}`, group: "Kernels" })),
    ...(hasHost ? ofMachine : []).map(({ name }) => ({ name: HOST + name, group: "On the host" })),
  ];
  const unique = groupBy(levels, ({ name }) => name).map(([first]) => first);
  return groupBy(unique, ({ group }) => group).map((alike) => ({
    group: alike[0].group,
    items: alike.map(({ name }) => name),
  }));
}
