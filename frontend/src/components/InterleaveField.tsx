import { Checkbox } from "@mantine/core";

export function InterleaveField({ checked, change }: { checked: boolean; change: (checked: boolean) => void }) {
  return (
    <Checkbox
      label="Take turns in short slices where possible"
      description="The settings then meet the same noise. Otherwise each trial is one long block on any CPU."
      checked={checked}
      onChange={(event) => change(event.currentTarget.checked)}
    />
  );
}
