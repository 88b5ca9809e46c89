import { useQuery } from "@tanstack/react-query";

import { meQuery, useMay } from "../../api/session";
import { Page } from "../../components/layout";
import { Empty, Loaded } from "../../components/states";
import { EditSchedule } from "./EditSchedule";
import { schedulesQuery } from "./queries";
import { ScheduleCard } from "./ScheduleCard";

export function SchedulesPage() {
  const schedules = useQuery(schedulesQuery);
  const me = useQuery({ ...meQuery, enabled: false }).data;
  const mayRun = useMay("runner");
  return (
    <Page
      title="Schedules"
      description="Runs and observations that start by themselves."
      action={mayRun && <EditSchedule />}
    >
      <Loaded query={schedules}>
        {(found) =>
          found.length === 0 ? (
            <Empty title="Nothing is scheduled">
              A schedule repeats a run or an observation at set times, or when a machine’s kernel or microcode changes.
              It acts with its owner’s rights. Its runs keep to each machine’s maintenance windows.
            </Empty>
          ) : (
            found.map((schedule) => (
              <ScheduleCard
                key={schedule.id}
                schedule={schedule}
                mayPause={mayRun}
                mayChange={mayRun && (me?.role === "admin" || me?.name === schedule.owner)}
              />
            ))
          )
        }
      </Loaded>
    </Page>
  );
}
