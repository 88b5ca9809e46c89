import { Accordion, Badge, Group, Stack, Text, Title } from "@mantine/core";

import type { Run, State, Trial } from "../../api/types";
import { StageBadge } from "../../components/badges";
import { Note, Section } from "../../components/layout";
import { StateTerms, Vulnerabilities } from "../../components/ObservedState";
import { Prose } from "../../components/Prose";
import { TrialExclusion } from "../../components/TrialExclusion";
import { formatDuration, formatTime } from "../../format";
import { describeSwitch } from "../../switches";
import { Executions } from "./Executions";
import { SideBySide } from "./SideBySide";
import { useRunView } from "./useRunView";

export function Trials({ run, trials }: { run: Run; trials: Trial[] }) {
  const [view, show] = useRunView();
  const order = run.seed === null ? "" : ` The order within each round is random, from seed ${run.seed}.`;
  return (
    <Section title="Trials" description={`Each is one visit to a setting.${order}`}>
      <Accordion
        value={view.trial ?? null}
        onChange={(trial) => show({ trial: trial ?? undefined })}
        chevronPosition="left"
        transitionDuration={0}
      >
        {trials.map((trial) => (
          <Accordion.Item key={trial.id} value={trial.id}>
            <Accordion.Control>
              <Group gap="4px 12px" component="span">
                <Text span size="sm" fw={600} miw={200}>
                  {nameOf(trial)}
                </Text>
                <StageBadge stage={trial.status} />
                {trial.exclusion_reason && <Badge color="orange">excluded</Badge>}
                <Text span size="sm" c="dimmed">
                  {trial.differences.join(" · ")}
                </Text>
              </Group>
            </Accordion.Control>
            <Accordion.Panel>{trial.id === view.trial && <TrialDetail run={run} trial={trial} />}</Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
    </Section>
  );
}

function nameOf({ round, setting }: Trial): string {
  return round === null ? setting : `Round ${round}, ${setting}`;
}

function TrialDetail({ run, trial }: { run: Run; trial: Trial }) {
  const frozen = run.frozen_settings.find(({ machine, name }) => machine === trial.machine && name === trial.setting);
  return (
    <Stack>
      {trial.problem && (
        <Text size="sm">
          <Prose>{trial.problem}</Prose>
        </Text>
      )}
      {trial.status === "unconfirmed" && (
        <Note>The guest has measured it. It counts once its host reports its own state.</Note>
      )}
      {trial.expected.length > 0 && (
        <SideBySide
          label="Expected and observed"
          sides={["Expected", "Observed"]}
          rows={trial.expected}
          summary="All that was expected, beside what was observed"
        />
      )}
      {frozen && frozen.switches.length > 0 && (
        <Text size="sm">
          <b>Switches:</b> <Prose>{frozen.switches.map(describeSwitch).join("; ")}</Prose>
        </Text>
      )}
      {trial.status === "finished" && <Exclusion run={run} trial={trial} />}
      {trial.executions.length > 0 && <Executions executions={trial.executions} />}
      {trial.state ? <WholeState title="State" state={trial.state} /> : <Note>No state was observed.</Note>}
      {trial.host_state && <WholeState title="Its host’s state" state={trial.host_state} />}
      {trial.finished_at && (
        <Note>
          Finished {formatTime(trial.finished_at)}, attempt {trial.attempt}, boot id {trial.boot_id ?? "unknown"}
          {trial.boot_seconds !== null && `, booted and settled in ${formatDuration(trial.boot_seconds)}`}
        </Note>
      )}
    </Stack>
  );
}

function WholeState({ title, state }: { title: string; state: State }) {
  return (
    <Stack gap="xs">
      <Title order={3}>{title}</Title>
      <StateTerms state={state} />
      <details>
        <summary>Vulnerabilities, kernel arguments and knobs</summary>
        <Vulnerabilities state={state} />
      </details>
    </Stack>
  );
}

function Exclusion({ run, trial }: { run: Run; trial: Trial }) {
  return (
    <Group>
      <TrialExclusion run_id={run.id} id={trial.id} name={nameOf(trial)} excluded={Boolean(trial.exclusion_reason)} />
      {trial.exclusion_reason && <Text size="sm">Excluded: {trial.exclusion_reason}</Text>}
    </Group>
  );
}
