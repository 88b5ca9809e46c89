import { MultiSelect } from "@mantine/core";

import type { Machine } from "../../api/types";
import { distinct } from "../../collections";

// A longer list would be slow to draw. Typing narrows it.
const MOST_LISTED = 100;

interface Chosen {
  machines: string[];
  labels: string[];
}

interface Props {
  offered: Pick<Machine, "name" | "labels">[];
  chosen: Chosen;
  change: (changed: Partial<Chosen>) => void;
}

export function MachineFields({ offered, chosen, change }: Props) {
  return (
    <>
      <MultiSelect
        label="Machines"
        description="Each of these must be able to take part."
        searchable
        limit={MOST_LISTED}
        data={distinct([...offered.map(({ name }) => name), ...chosen.machines])}
        value={chosen.machines}
        onChange={(machines) => change({ machines })}
      />
      <MultiSelect
        label="By label"
        description="Each machine with all of these at the time."
        searchable
        limit={MOST_LISTED}
        data={distinct([...offered.flatMap(({ labels }) => labels), ...chosen.labels]).toSorted()}
        value={chosen.labels}
        onChange={(labels) => change({ labels })}
      />
    </>
  );
}
