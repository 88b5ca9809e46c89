import { Button, FileButton, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useState } from "react";

import { fromDrop, fromFiles, fromFolderPicker, type Picked } from "./picks";
import { type Step, StepProgress } from "./StepProgress";

// React's types lack this attribute, though every browser has it.
const FOLDER_INPUT: object = { webkitdirectory: "" };

/**
 * Lets the user drop or pick files and folders. The whole window accepts the drop, since a near miss would otherwise
 * make the browser leave the page and open the file.
 */
export function DropArea({ step, take }: { step?: Step; take: (gather: () => Promise<Picked[]>) => void }) {
  const [hovering, setHovering] = useState(false);
  useWindowEvent("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setHovering(true);
  });
  useWindowEvent("dragleave", () => setHovering(false));
  useWindowEvent("drop", (event) => {
    event.preventDefault();
    setHovering(false);
    if (!step && event.dataTransfer) take(fromDrop(event.dataTransfer));
  });
  const takeFiles = (files: File[]) => take(async () => fromFiles(files));
  const takeFolder = (files: File[]) => take(async () => fromFolderPicker(files));
  return (
    <Paper p="xl" bd={`2px dashed ${hovering ? "blue.6" : "gray.5"}`}>
      <Stack align="center" justify="center" gap="sm" ta="center" mih={200} maw={560} mx="auto">
        {step ? (
          <StepProgress {...step} />
        ) : (
          <>
            <Title order={2}>Drop files, a folder or an archive here</Title>
            <Text c="dimmed">You see what was found, and can correct it, before anything becomes a run.</Text>
            <Group justify="center" gap="xs">
              <FileButton multiple onChange={takeFiles}>
                {(props) => <Button {...props}>Pick files or an archive</Button>}
              </FileButton>
              <FileButton multiple inputProps={FOLDER_INPUT} onChange={takeFolder}>
                {(props) => (
                  <Button variant="default" {...props}>
                    Pick a folder
                  </Button>
                )}
              </FileButton>
            </Group>
          </>
        )}
      </Stack>
    </Paper>
  );
}
