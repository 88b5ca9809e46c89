import { MultiSelect } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { machineSearchQuery } from "../../api/machines";
import { distinct } from "../../collections";
import { MachinesPicker } from "../../components/MachinePicker";

interface Chosen {
  machines: string[];
  labels: string[];
}

interface Props {
  chosen: Chosen;
  change: (changed: Partial<Chosen>) => void;
}

export function MachineFields({ chosen, change }: Props) {
  const labels = useQuery(machineSearchQuery({ among: "agents", limit: 1 })).data?.labels ?? [];
  return (
    <>
      <MachinesPicker
        label="Machines"
        description="Each of these must be able to take part."
        among={{ among: "agents" }}
        value={chosen.machines}
        onChange={(machines) => change({ machines })}
      />
      <MultiSelect
        label="By label"
        description="Each machine with all of these at the time."
        searchable
        data={distinct([...labels, ...chosen.labels]).toSorted()}
        value={chosen.labels}
        onChange={(picked) => change({ labels: picked })}
      />
    </>
  );
}
