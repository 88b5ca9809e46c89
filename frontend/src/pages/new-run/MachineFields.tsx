import { Box, Checkbox, Group, MultiSelect, SimpleGrid, Text } from "@mantine/core";

import type { BriefMachine } from "../../api/types";
import { distinct } from "../../collections";
import { MachineBadges } from "../../components/badges";
import { Fold } from "../../components/Fold";
import { CHECKBOX_INDENT, Note, Section } from "../../components/layout";
import { MachinesPicker } from "../../components/MachinePicker";
import { count } from "../../format";
import type { Editing } from "./draft";
import { hasLabels } from "./request";

type Props = Editing & {
  listed: BriefMachine[];
  named: string[];
  total: number;
  labels: string[];
  /** Whether there are too many machines to list, so that only those that were chosen are. */
  isSearched: boolean;
  labelledInAll?: number;
};

export function MachineFields(props: Props) {
  const { listed, named, total, isSearched, labelledInAll, draft, change } = props;
  const labels = distinct([...props.labels, ...(draft.labels ?? [])]).toSorted();
  return (
    <Section title="Machines">
      {isSearched && (
        <MachinesPicker
          label="By name"
          description={`Search the ${count(total, "machine")} that have an agent.`}
          among={{ among: "agents" }}
          value={named}
          onChange={(machines) => change({ machines })}
        />
      )}
      <SimpleGrid cols={{ base: 1, sm: 2 }} verticalSpacing="sm">
        {listed.map((machine) => {
          const [isNamed, labelled] = [named.includes(machine.name), hasLabels(machine, draft)];
          return (
            <Box key={machine.id} miw={0}>
              <Group gap="2px 6px" pl={CHECKBOX_INDENT}>
                <Checkbox
                  ml={-CHECKBOX_INDENT}
                  label={machine.name}
                  checked={isNamed || labelled}
                  disabled={labelled && !isNamed}
                  onChange={() =>
                    change({
                      machines: isNamed ? named.filter((name) => name !== machine.name) : [...named, machine.name],
                    })
                  }
                />
                <MachineBadges machine={machine} />
              </Group>
              <Text size="xs" c="dimmed" pl={CHECKBOX_INDENT} mt={2}>
                {[
                  machine.facts?.cpu_name,
                  !machine.allows_reboots && "allows no reboots",
                  labelled && "chosen by label",
                ]
                  .filter(Boolean)
                  .join(" · ")}
              </Text>
            </Box>
          );
        })}
      </SimpleGrid>
      {labelledInAll && (
        <Note>
          The labels choose {count(labelledInAll, "machine")}. The choices below come from those listed here, and the
          plan is checked on all.
        </Note>
      )}
      {labels.length > 0 && (
        <Fold title="Choose by label" open={Boolean(draft.labels)}>
          <MultiSelect
            label="By label"
            description="Adds every machine that has all of these. One that cannot take part is left out."
            searchable
            data={labels}
            value={draft.labels ?? []}
            onChange={(chosen) => change({ labels: chosen.length > 0 ? chosen : undefined })}
          />
        </Fold>
      )}
    </Section>
  );
}
