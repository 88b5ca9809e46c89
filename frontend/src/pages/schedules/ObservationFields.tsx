import { SimpleGrid } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { machinesQuery } from "../../api/machines";
import { Note } from "../../components/layout";
import { ObservationSeconds } from "../../components/ObservationSeconds";
import { Failure } from "../../components/states";
import { MachineFields } from "./MachineFields";
import type { NewObservation } from "./queries";

interface Props {
  observation: NewObservation;
  change: (changed: Partial<NewObservation>) => void;
}

export function ObservationFields({ observation, change }: Props) {
  const { data: machines = [], error } = useQuery(machinesQuery);
  return (
    <>
      {error && <Failure error={error} />}
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <MachineFields offered={machines.filter((each) => each.last_seen_at)} chosen={observation} change={change} />
        <ObservationSeconds initial={observation.seconds} change={(seconds) => change({ seconds })} />
      </SimpleGrid>
      <Note>Only machines whose policy allows observing take part. It changes nothing, and needs no window.</Note>
    </>
  );
}
