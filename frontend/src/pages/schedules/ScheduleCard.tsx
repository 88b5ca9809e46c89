import { Alert, Badge, Button, Group, Modal, Paper, Stack, Text, Title } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { ConfirmDelete } from "../../components/dialogs";
import { Note } from "../../components/layout";
import { TextLink } from "../../components/links";
import { Failure } from "../../components/states";
import { EditSchedule } from "./EditSchedule";
import { FiringHistory, FiringLine } from "./Firings";
import { Outlook } from "./Outlook";
import { pathOf, refresh, type Schedule } from "./queries";
import { describeObservation, describeRun, formatTimeIn, formatZone } from "./words";

export function ScheduleCard(props: { schedule: Schedule; mayPause: boolean; mayChange: boolean }) {
  const { schedule, mayPause, mayChange } = props;
  const { name, paused, cron, due_at, time_zone, waits_for_run, last_firing, ownerless } = schedule;
  const pausing = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/schedules/{schedule_id}/pause", pathOf(schedule))),
    onSuccess: refresh,
  });
  const when = [
    cron && `${schedule.cron_in_words} (${formatZone(time_zone)}).`,
    schedule.on_change && "When a machine’s kernel or microcode changes.",
  ];
  return (
    <Paper component="section" p="md" aria-label={name}>
      <Stack gap={6}>
        <Group justify="space-between" gap="xs">
          <Group gap="xs" miw={0}>
            <Title order={2} miw={0}>
              {name}
            </Title>
            {paused && <Badge color="gray">paused</Badge>}
          </Group>
          <Group gap={6}>
            {last_firing && <FiringHistory schedule={schedule} />}
            {mayChange && <AskFirst action="firings" schedule={schedule} />}
            {ownerless && mayPause && <AskFirst action="take-over" schedule={schedule} />}
            {paused && !ownerless && mayChange && <AskFirst action="resume" schedule={schedule} />}
            {!paused && mayPause && (
              <Button variant="default" size="xs" loading={pausing.isPending} onClick={() => pausing.mutate()}>
                Pause
              </Button>
            )}
            {mayChange && <EditSchedule schedule={schedule} />}
            {mayChange && (
              <ConfirmDelete
                name={name}
                consequence="Its runs are kept, and one that is under way continues."
                remove={() => unwrap(api.DELETE("/api/v1/schedules/{schedule_id}", pathOf(schedule))).then(refresh)}
              />
            )}
          </Group>
        </Group>
        {ownerless && (
          <Alert color="orange" role="note" py="xs">
            {ownerless} It starts no run by itself until someone takes it over.
          </Alert>
        )}
        {schedule.why_paused && (
          <Text size="sm" fw={500}>
            {schedule.why_paused}
          </Text>
        )}
        {schedule.run && <Text size="sm">{describeRun(schedule.run)}</Text>}
        {schedule.observation && <Text size="sm">{describeObservation(schedule.observation)}</Text>}
        <Text size="sm">{when.filter(Boolean).join(" ")}</Text>
        <Note>
          Owned by {schedule.owner}.{" "}
          {waits_for_run ? (
            <>
              It is due, and fires when{" "}
              <TextLink to="/runs/$runId" params={{ runId: waits_for_run }} underline="always">
                its last run
              </TextLink>{" "}
              has ended.
            </>
          ) : (
            due_at && `Next: ${formatTimeIn(due_at, time_zone)}.`
          )}
        </Note>
        {last_firing && (
          <div className="ruled">
            <FiringLine firing={last_firing} timeZone={time_zone} />
          </div>
        )}
        {pausing.error && <Failure title="It was not paused" error={pausing.error} />}
      </Stack>
    </Paper>
  );
}

/** The actions that let a schedule start a run, by the last part of their routes. */
const STARTS = {
  firings: {
    label: "Run now",
    question: (name: string) => `Run ${name} now?`,
    consent: "Start run",
    failed: "No run was started",
  },
  resume: {
    label: "Resume",
    question: (name: string) => `Let ${name} start runs again?`,
    consent: "Resume it",
    failed: "It is still paused",
  },
  "take-over": {
    label: "Take over",
    question: (name: string) => `Resume ${name} with your rights?`,
    consent: "Take over and resume",
    failed: "It was not taken over",
  },
};

/** What differs for a schedule that observes. */
const STARTS_OBSERVING = {
  firings: { label: "Observe now", consent: "Start observing", failed: "No observation was started" },
  resume: { question: (name: string) => `Let ${name} start observations again?` },
  "take-over": {},
};

/** Shows a button that previews the schedule's run before it acts, so that the user agrees to any reboots. */
function AskFirst({ schedule, action }: { schedule: Schedule; action: keyof typeof STARTS }) {
  const { label, question, consent, failed } = {
    ...STARTS[action],
    ...(schedule.observation && STARTS_OBSERVING[action]),
  };
  const [asking, { open, close }] = useDisclosure();
  const acting = useMutation({
    mutationFn: () => unwrap(api.POST(`/api/v1/schedules/{schedule_id}/${action}`, pathOf(schedule))),
    onSuccess: () => refresh().then(close),
  });
  const ask = () => {
    acting.reset();
    open();
  };
  return (
    <>
      <Button variant="default" size="xs" onClick={ask}>
        {label}
      </Button>
      <Modal opened={asking} onClose={close} title={question(schedule.name)} withCloseButton={false}>
        {schedule.run && <Outlook run={schedule.run} />}
        {schedule.observation && <Text size="sm">{describeObservation(schedule.observation)} It changes nothing.</Text>}
        {acting.error && <Failure title={failed} error={acting.error} />}
        <Group justify="flex-end" mt="md">
          <Button variant="default" onClick={close}>
            Back
          </Button>
          <Button loading={acting.isPending} onClick={() => acting.mutate()}>
            {consent}
          </Button>
        </Group>
      </Modal>
    </>
  );
}
