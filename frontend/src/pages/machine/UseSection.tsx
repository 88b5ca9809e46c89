import { Table, Text } from "@mantine/core";

import { api, unwrap } from "../../api/client";
import { type Use, USES } from "../../api/inventory";
import type { MachineDetail } from "../../api/types";
import { For } from "../../components/For";
import { Section, WideTable } from "../../components/layout";
import { TextLink } from "../../components/links";
import { UseField } from "../../components/UseField";

/** Says who runs code on the machine, and whether its state covers that. */
export function UseSection({ machine }: { machine: MachineDetail }) {
  const { id, use, own_use, finding, violation_details, twin_group } = machine;
  const save = (use: Use | null) =>
    unwrap(api.PATCH("/api/v1/machines/{machine_id}", { params: { path: { machine_id: id } }, body: { use } }));
  return (
    <Section title="Use" description={use && `It runs ${USES[use]}${own_use ? "" : ", as its labels say"}.`}>
      <Text size="sm" fw={violation_details.length > 0 || machine.mitigations_off ? 600 : undefined}>
        {finding}
      </Text>
      {violation_details.length > 0 && (
        <WideTable label="Violations" head={["Violation", "Open vectors", "Observed"]}>
          {violation_details.map(({ name, title, vectors, evidence }) => (
            <Table.Tr key={name}>
              <Table.Td>{title}</Table.Td>
              <Table.Td>{vectors.join(", ")}</Table.Td>
              <Table.Td fz={13}>{evidence}</Table.Td>
            </Table.Tr>
          ))}
        </WideTable>
      )}
      <For role="admin">
        <UseField label="Who runs code on it" value={own_use} none="as its labels say, if any do" save={save} />
      </For>
      {twin_group && (
        <TextLink to="/machines" search={{ twins: twin_group }} fz="sm" w="fit-content">
          See its twins
        </TextLink>
      )}
    </Section>
  );
}
