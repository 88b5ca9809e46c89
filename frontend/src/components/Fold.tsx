import { Stack } from "@mantine/core";
import { type ReactNode, useState } from "react";

/** Folds its children away under a title. `open` counts only at first, so it never closes while someone edits in it. */
export function Fold({ title, open, children }: { title: string; open?: boolean; children: ReactNode }) {
  const [openAtFirst] = useState(open);
  return (
    <details open={openAtFirst}>
      <summary>{title}</summary>
      <Stack gap="sm" mt="xs">
        {children}
      </Stack>
    </details>
  );
}
