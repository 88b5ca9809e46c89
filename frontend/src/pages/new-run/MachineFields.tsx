import { Box, Checkbox, Group, MultiSelect, SimpleGrid, Text } from "@mantine/core";

import type { Machine } from "../../api/types";
import { distinct } from "../../collections";
import { MachineBadges } from "../../components/badges";
import { Fold } from "../../components/Fold";
import { CHECKBOX_INDENT, Section } from "../../components/layout";
import type { Editing } from "./draft";
import { hasLabels } from "./request";

export function MachineFields(props: Editing & { measurable: Machine[]; named: string[] }) {
  const { measurable, named, draft, change } = props;
  const labels = distinct([...measurable.flatMap((machine) => machine.labels), ...(draft.labels ?? [])]).toSorted();
  return (
    <Section title="Machines">
      <SimpleGrid cols={{ base: 1, sm: 2 }} verticalSpacing="sm">
        {measurable.map((machine) => {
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
                  !machine.policy?.allow_reboot && "allows no reboots",
                  labelled && "chosen by label",
                ]
                  .filter(Boolean)
                  .join(" · ")}
              </Text>
            </Box>
          );
        })}
      </SimpleGrid>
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
