import { SimpleGrid } from "@mantine/core";

import { Note } from "../../components/layout";
import { ObservationSeconds } from "../../components/ObservationSeconds";
import { MachineFields } from "./MachineFields";
import type { NewObservation } from "./queries";

interface Props {
  observation: NewObservation;
  change: (changed: Partial<NewObservation>) => void;
}

export function ObservationFields({ observation, change }: Props) {
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <MachineFields chosen={observation} change={change} />
        <ObservationSeconds initial={observation.seconds} change={(seconds) => change({ seconds })} />
      </SimpleGrid>
      <Note>Only machines whose policy allows observing take part. It changes nothing, and needs no window.</Note>
    </>
  );
}
