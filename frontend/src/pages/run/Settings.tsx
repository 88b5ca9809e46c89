import { Badge, Group, Table } from "@mantine/core";

import type { Outcome, Run, RunAnalysis, SettingFinding, Trial } from "../../api/types";
import { distinct } from "../../collections";
import { Section, WideTable } from "../../components/layout";
import { NotApplicablePairs } from "../../components/NotApplicablePairs";
import { count } from "../../format";
import { isControl } from "./control";
import { MeasuredState } from "./MachineEvidence";
import { TabLink } from "./TabLink";
import { VerdictBadge } from "../../components/VerdictBadge";

interface Props {
  run: Run;
  machine: string;
  analysis: RunAnalysis;
  trials: Trial[];
}

/** Shows what each setting did on the selected machine, and the state that it was measured in. */
export function Settings({ run, machine, analysis, ...props }: Props) {
  const trials = props.trials.filter((trial) => trial.machine === machine);
  const findings = analysis.by_setting.filter((each) => each.machine === machine);
  return (
    <Section title="Settings">
      {/* A screening run reports on its factors, so its individual settings are not listed. */}
      {findings.length > 0 && run.stopping !== "screening" && (
        <WideTable label="Settings" head={["Setting", "Observed state", "Verdicts", "Main finding"]} minWidth={820}>
          {run.settings.map((setting) => (
            <Table.Tr key={setting}>
              <Table.Td fw={600}>{setting}</Table.Td>
              <Table.Td maw={340}>
                <Observed
                  trials={trials.filter((trial) => trial.setting === setting)}
                  isBaseline={setting === analysis.baseline}
                />
              </Table.Td>
              {isControl(setting, analysis.baseline) ? (
                <Verdicts otherwise="the noise control" />
              ) : (
                <Verdicts
                  finding={findings.find((each) => each.setting === setting)}
                  otherwise={setting === analysis.baseline ? "the baseline" : "no comparison"}
                />
              )}
            </Table.Tr>
          ))}
        </WideTable>
      )}
      <NotApplicablePairs pairs={run.not_applicable.filter((pair) => pair.machine === machine)} />
      <MeasuredState trials={trials.filter(isCounted)} baseline={analysis.baseline} />
    </Section>
  );
}

function isCounted(trial: Trial): boolean {
  return trial.status === "finished" && !trial.exclusion_reason;
}

function Observed({ trials, isBaseline }: { trials: Trial[]; isBaseline: boolean }) {
  const counted = trials.filter(isCounted);
  if (counted.length === 0) {
    const voided = trials.filter((trial) => trial.status === "void").length;
    return voided > 0 ? (
      <TabLink tab="trials">{`not as expected: ${count(voided, "void trial")}`}</TabLink>
    ) : (
      "no finished trial"
    );
  }
  if (counted.some((trial) => !trial.state)) return <Badge color="orange">unverified</Badge>;
  const differences = distinct(counted.flatMap((trial) => trial.differences));
  return differences.join(" · ") || (isBaseline ? "see below" : "as under the baseline");
}

function Verdicts({ finding, otherwise }: { finding?: SettingFinding; otherwise: string }) {
  if (!finding) {
    return (
      <Table.Td colSpan={2} c="dimmed">
        {otherwise}
      </Table.Td>
    );
  }
  return (
    <>
      <Table.Td>
        <Group gap={4}>
          {Object.entries(finding.verdicts).map(([verdict, tally]) => (
            <VerdictBadge key={verdict} verdict={verdict as Outcome} tally={tally} />
          ))}
        </Group>
      </Table.Td>
      <Table.Td w={{ xs: "44%" }}>{finding.headline}</Table.Td>
    </>
  );
}
