import { SimpleGrid, Text } from "@mantine/core";

import { api, unwrap } from "../../api/client";
import type { Inventory } from "../../api/inventory";
import { useIsAdmin } from "../../api/session";
import { Note, Section } from "../../components/layout";
import { UseField } from "../../components/UseField";
import { usePages } from "../../components/usePages";
import { count } from "../../format";

const PAGE_SIZE = 12;

/** Shows the use of each label, and lets an admin declare it. */
export function LabelUses({ labels }: { labels: Inventory["labels"] }) {
  const isAdmin = useIsAdmin();
  const { shown, pager } = usePages(labels, PAGE_SIZE, "Pages of labels");
  return (
    <Section
      title="Uses of labels"
      description="A use says who runs code on a machine. A machine’s own use wins, and several labels add up."
    >
      {labels.length === 0 && <Note>No machine has a label. Each machine’s page sets its labels and its own use.</Note>}
      <SimpleGrid cols={{ base: 1, sm: 2, md: 3 }}>
        {shown.map(({ label, use, machines }) => {
          const title = `${label} (${count(machines, "machine")})`;
          const save = (chosen: typeof use) => unwrap(api.PATCH("/api/v1/labels", { body: { label, use: chosen } }));
          return isAdmin ? (
            <UseField key={label} label={title} value={use} none="undeclared" save={save} />
          ) : (
            <Text key={label} size="sm">
              {title}: {use ?? "undeclared"}
            </Text>
          );
        })}
      </SimpleGrid>
      {pager}
    </Section>
  );
}
