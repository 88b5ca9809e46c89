import { Group, Text } from "@mantine/core";

import type { Import } from "../../api/types";
import { ActionButton } from "../../components/ActionButton";
import { Section } from "../../components/layout";
import { usePages } from "../../components/usePages";

const PAGE_SIZE = 10;

/** Lists what was dropped, so that a damaged archive or an unfinished upload can be removed. */
export function Uploads({ uploads, remove }: { uploads: Import["uploads"]; remove: (position: number) => void }) {
  // The newest come first, since they are the likeliest cause of a new problem.
  const { shown, pager } = usePages([...uploads.entries()].toReversed(), PAGE_SIZE, "Pages of uploads");
  if (uploads.length < 2) return null;
  return (
    <Section title="Uploads">
      {shown.map(([position, { name }]) => (
        <Group key={position} justify="space-between" wrap="nowrap">
          <Text size="sm" miw={0}>
            {name}
          </Text>
          <ActionButton
            flex="none"
            label="Remove"
            of={name}
            question={`Remove ${name}?`}
            consent="Remove the upload"
            act={() => remove(position)}
          >
            Its files leave this import. To get them back, you have to drop it again.
          </ActionButton>
        </Group>
      ))}
      {pager}
    </Section>
  );
}
