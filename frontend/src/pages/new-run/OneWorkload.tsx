import { NativeSelect } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { suitesQuery } from "../../api/suites";
import type { WorkloadOffer } from "../../api/types";
import { groupBy } from "../../collections";
import { HELP_BELOW } from "../../components/fieldLayout";
import { Prose } from "../../components/Prose";
import { listBriefly } from "../../format";
import { classOf, inClassOrder } from "../../workloadOffers";
import type { Editing } from "./draft";
import { withDefaults } from "./questions";

// No workload's name has a colon.
const SUITE = "suite:";

/** Chooses one workload or one suite. If the draft has anything else, that is shown as one more choice. */
export function OneWorkload({ offers, draft, change }: Editing & { offers: WorkloadOffer[] }) {
  const suites = useQuery(suitesQuery).data ?? [];
  const toChoice = (value: string, label: string, about: string) => ({ value, label, about });
  const groups = [
    ...groupBy(inClassOrder(offers), classOf).map((alike) => ({
      group: classOf(alike[0]),
      items: alike.map(({ name, description, unavailable }) =>
        toChoice(name, unavailable ? `${name} (unavailable)` : name, unavailable ?? description),
      ),
    })),
    { group: "Suites", items: suites.map(({ name, description }) => toChoice(SUITE + name, name, description)) },
  ];
  const names = (draft.workloads ?? []).map(({ name }) => name);
  const value = [...(draft.suite ? [SUITE + draft.suite] : []), ...names].join();
  const chosen = groups.flatMap(({ items }) => items).find((each) => each.value === value);
  const other = { value, label: listBriefly([draft.suite ?? [], names].flat()) || "none" };
  return (
    <NativeSelect
      {...HELP_BELOW}
      aria-label="Workload"
      description={chosen && <Prose>{chosen.about}</Prose>}
      styles={{ wrapper: { maxWidth: 320 } }}
      data={[
        ...(chosen ? [] : [other]),
        ...groups.map(({ group, items }) => ({ group, items: items.map(({ value, label }) => ({ value, label })) })),
      ]}
      value={value}
      onChange={({ currentTarget: { value } }) =>
        change(
          value.startsWith(SUITE)
            ? { suite: value.slice(SUITE.length), workloads: undefined }
            : { suite: undefined, workloads: [withDefaults(value)] },
        )
      }
    />
  );
}
