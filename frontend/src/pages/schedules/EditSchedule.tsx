import { Button, Group, Radio, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { meQuery, queryClient } from "../../api/session";
import { FormDialog, SavingForm } from "../../components/dialogs";
import { Note } from "../../components/layout";
import { USUAL_SECONDS } from "../../components/ObservationSeconds";
import { changesOf } from "../../edits";
import { readersZone } from "../../format";
import { ObservationFields } from "./ObservationFields";
import { Outlook } from "./Outlook";
import { type Definition, pathOf, refresh, type Schedule, schedulesQuery } from "./queries";
import { RunFields } from "./RunFields";
import { TimeFields, WEEKLY } from "./TimeFields";

const NEW_RUN = { machines: [], labels: [], workloads: [], settings: [], factors: [], interleave: true };
const NEW_OBSERVATION = { machines: [], labels: [], seconds: USUAL_SECONDS };

/** Shows a button and a dialog that edit `schedule`, or create a schedule if none is given. */
export function EditSchedule({ schedule }: { schedule?: Schedule }) {
  const [editing, { open, close }] = useDisclosure();
  const title = schedule ? `Edit ${schedule.name}` : "New schedule";
  return (
    <>
      <Button {...(schedule && { variant: "default", size: "xs" })} onClick={open}>
        {schedule ? "Edit" : title}
      </Button>
      <FormDialog opened={editing} onClose={close} title={title} size="lg" withCloseButton={false}>
        <Fields schedule={schedule} close={close} />
      </FormDialog>
    </>
  );
}

function Fields({ schedule, close }: { schedule?: Schedule; close: () => void }) {
  const me = useQuery(meQuery).data;
  const [opened] = useState(() => definitionOf(schedule));
  const [body, setBody] = useState(opened);
  const change = (changed: Partial<Definition>) => setBody((old) => ({ ...old, ...changed }));
  async function saveEdit(edited: Schedule) {
    const all = await queryClient.fetchQuery({ ...schedulesQuery, staleTime: 0 });
    const newest = definitionOf(all.find(({ id }) => id === edited.id) ?? edited);
    const merged = { ...newest, ...changesOf(opened, body, newest) };
    return unwrap(api.PUT("/api/v1/schedules/{schedule_id}", { ...pathOf(edited), body: merged }));
  }
  const save = () => (schedule ? saveEdit(schedule) : unwrap(api.POST("/api/v1/schedules", { body }))).then(refresh);
  const { run, observation } = body;
  // What was filled in for the other kind is kept, in case the user switches back.
  const [setAside, setSetAside] = useState({ run: run ?? NEW_RUN, observation: observation ?? NEW_OBSERVATION });
  function chooseKind(kind: string) {
    setSetAside({ run: run ?? setAside.run, observation: observation ?? setAside.observation });
    change(
      kind === "run" ? { run: setAside.run, observation: null } : { run: null, observation: setAside.observation },
    );
  }
  const canEstimate = run && run.machines.length + run.labels.length > 0 && (run.suite || run.workloads.length > 0);
  return (
    <SavingForm save={save} failed="The schedule was not saved" close={close}>
      <TextInput
        label="Name"
        required
        maxLength={200}
        value={body.name}
        onChange={(event) => change({ name: event.currentTarget.value })}
      />
      <TimeFields definition={body} change={change} />
      <Radio.Group label="What it starts" value={run ? "run" : "observation"} onChange={chooseKind}>
        <Group mt={6}>
          <Radio value="run" label="A run" />
          <Radio value="observation" label="An observation" />
        </Group>
      </Radio.Group>
      {run && <RunFields run={run} change={(changed) => change({ run: { ...run, ...changed } })} />}
      {observation && (
        <ObservationFields
          observation={observation}
          change={(changed) => change({ observation: { ...observation, ...changed } })}
        />
      )}
      {canEstimate && <Outlook run={run} />}
      {schedule && schedule.owner !== me?.name && (
        <Note>Saving makes you its owner, in place of {schedule.owner}.</Note>
      )}
    </SavingForm>
  );
}

function definitionOf(schedule?: Schedule): Definition {
  if (schedule) {
    const { name, run, observation, cron, time_zone, on_change } = schedule;
    return { name, run, observation, cron, time_zone, on_change };
  }
  return {
    name: "",
    run: NEW_RUN,
    observation: null,
    cron: WEEKLY,
    time_zone: readersZone(),
    on_change: false,
  };
}
