import { Badge, Group, NativeSelect, Stack, Switch, Tabs } from "@mantine/core";
import type { ReactNode } from "react";

import type { Chart, Run, RunAnalysis, Trial } from "../../api/types";
import { Section } from "../../components/layout";
import { Loaded } from "../../components/states";
import { oneOf } from "../../search";
import { ViewParts } from "../../views/ViewParts";
import { Answer } from "./Answer";
import { Charts } from "./Charts";
import { Comparisons } from "./Comparisons";
import { isControl } from "./control";
import { Files } from "./Files";
import { Log } from "./Log";
import { FactorCharts } from "./NextQuestions";
import { Problems } from "./Problems";
import { Proof } from "./Proof";
import { ProtectedSide } from "./ProtectedSide";
import { Settings } from "./Settings";
import { Trials } from "./Trials";
import { useResults } from "./useResults";
import { useRunView } from "./useRunView";
import { type Tab, TABS } from "./view";
import { Warnings } from "./Warnings";

const LOG_LINES = 1000;

export function Results({ run }: { run: Run }) {
  const [view, show] = useRunView();
  const { baseline, results } = useResults(run);
  const compared = run.machines.find((name) =>
    results.data?.analysis.comparisons.some((each) => each.machine === name),
  );
  const machine = oneOf(run.machines, view.machine) ?? compared ?? run.machines[0] ?? "";
  const choices = (
    <Group gap="4px 10px" align="flex-end" role="group" aria-label="Choices" className="fields">
      {run.machines.length > 1 && (
        <Choice label="Machine" choices={run.machines} value={machine} onChange={(machine) => show({ machine })} />
      )}
      <Choice label="Baseline" choices={run.settings} value={baseline} onChange={(baseline) => show({ baseline })} />
      <ProtectedSide
        run={run}
        isUnknown={Boolean(
          results.data?.analysis.comparisons.some((each) => each.caveats.includes("direction_unknown")),
        )}
      />
    </Group>
  );
  return (
    <Loaded query={results}>
      {(found) => (
        <Stack opacity={results.isPlaceholderData ? 0.6 : 1} aria-busy={results.isPlaceholderData}>
          <Answer run={run} machine={machine} analysis={found.analysis} />
          {run.stopping === "screening" && <FactorCharts run={run} machine={machine} />}
          {found.largest && run.stopping !== "screening" && <ViewParts parts={[found.largest]} />}
          <Details run={run} machine={machine} choices={choices} {...found} />
        </Stack>
      )}
    </Loaded>
  );
}

function Choice(props: { label: string; choices: string[]; value?: string; onChange: (value: string) => void }) {
  const { label, choices, value, onChange } = props;
  return (
    <NativeSelect
      size="xs"
      maw={240}
      label={label}
      data={value ? choices : [{ value: "", label: "choose one" }, ...choices]}
      value={value ?? ""}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}

function hasTab({ kind, jobs, problems }: Run, tab: Tab): boolean {
  const imported = kind === "imported";
  if (tab === "restoration") return jobs.length > 0;
  if (tab === "log") return !imported || jobs.length > 0;
  if (tab === "problems") return !imported || problems.length > 0;
  if (tab === "files") return imported;
  return true;
}

function defaultTab(run: Run, hasComparisons: boolean): Tab {
  if (hasComparisons) return "charts";
  return run.problems.length > 0 ? "problems" : "trials";
}

function Details(props: {
  run: Run;
  machine: string;
  analysis: RunAnalysis;
  charts: Chart[];
  trials: Trial[];
  choices: ReactNode;
}) {
  const { run, machine, analysis } = props;
  const [view, show] = useRunView();
  const onMachine = <Item extends { machine: string }>(items: Item[]) => items.filter((it) => it.machine === machine);
  const comparisons = onMachine(analysis.comparisons);
  const foldsSecondary = comparisons.some((each) => each.primary) && comparisons.some((each) => !each.primary);
  const wanted = ({ primary }: { primary: boolean }) => primary || view.secondary || !foldsSecondary;
  // Where the noise control is all there is, its comparisons show each case's precision.
  const foldsControl =
    comparisons.some((each) => each.folded) && comparisons.some((each) => !isControl(each.setting, each.baseline));
  const listed = comparisons.filter((each) => wanted(each) && (!each.folded || view.control || !foldsControl));
  const warnings = analysis.warning_groups;
  const tallies: Partial<Record<Tab, number>> = { warnings: warnings.length, problems: run.problems.length };
  const tabs = TABS.filter((name) => hasTab(run, name));
  const tab = oneOf(tabs, view.tab) ?? defaultTab(run, comparisons.length > 0);
  return (
    <Tabs id="details" value={tab} onChange={(value) => show({ tab: value as Tab })} keepMounted={false}>
      <Group justify="space-between" align="flex-start" gap="xs" mb="md" wrap="wrap-reverse">
        <Tabs.List>
          {tabs.map((name) => {
            const tally = tallies[name];
            return (
              <Tabs.Tab
                key={name}
                value={name}
                tt="capitalize"
                rightSection={tally ? <Badge color={name === "problems" ? "red" : "yellow"}>{tally}</Badge> : undefined}
              >
                {name}
              </Tabs.Tab>
            );
          })}
        </Tabs.List>
        {props.choices}
      </Group>
      <Tabs.Panel value={tab}>
        <Stack>
          {tab === "charts" && <Charts run={run} charts={onMachine(props.charts).filter(wanted)} />}
          {tab === "comparisons" && <Comparisons comparisons={listed} />}
          {(tab === "charts" || tab === "comparisons") && (foldsSecondary || foldsControl) && (
            <Group>
              {foldsSecondary && (
                <Switch
                  label="Show secondary metrics, such as latency"
                  checked={Boolean(view.secondary)}
                  onChange={(event) => show({ secondary: event.currentTarget.checked || undefined })}
                />
              )}
              {foldsControl && (
                <Switch
                  label="Show the noise control"
                  checked={Boolean(view.control)}
                  onChange={(event) => show({ control: event.currentTarget.checked || undefined })}
                />
              )}
            </Group>
          )}
          {tab === "settings" && <Settings run={run} machine={machine} analysis={analysis} trials={props.trials} />}
          {tab === "warnings" && <Warnings warnings={warnings} />}
          {tab === "problems" && (
            <Section title="Problems">
              <Problems run={run} />
            </Section>
          )}
          {tab === "trials" && <Trials run={run} trials={onMachine(props.trials)} />}
          {tab === "restoration" && <Proof run={run} />}
          {tab === "files" && <Files run={run} />}
          {tab === "log" && (
            <Section title="Log">
              <Log run={run} limit={LOG_LINES} />
            </Section>
          )}
        </Stack>
      </Tabs.Panel>
    </Tabs>
  );
}
