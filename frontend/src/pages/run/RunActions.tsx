import { Button, Menu } from "@mantine/core";

import type { Run } from "../../api/types";
import { choicesIn } from "../../api/views";
import { ReportButton } from "../../views/ViewParts";
import { useRunView } from "./useRunView";

const FORMATS = { csv: "CSV", json: "JSON", archive: "Archive, for another instance" };

export function ReportLink({ run }: { run: Run }) {
  const [{ baseline, skip, control }] = useRunView();
  return <ReportButton name="run" choices={choicesIn({ run: run.id, baseline, skip, control })} />;
}

export function ExportMenu({ run }: { run: Run }) {
  const offered = Object.entries(FORMATS).filter(([format]) => format !== "archive" || run.finished_at);
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button variant="default">Export</Button>
      </Menu.Target>
      <Menu.Dropdown>
        {offered.map(([format, label]) => (
          <Menu.Item key={format} component="a" href={`/api/v1/runs/${run.id}/export?format=${format}`} download>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
