import { Badge, Box, Group, Paper, Stack, Table } from "@mantine/core";
import type { ReactNode } from "react";

import type { Outcome, Run, RunAnalysis, SettingFinding, Trial } from "../../api/types";
import { distinct } from "../../collections";
import { WideTable } from "../../components/layout";
import { LeftOutList } from "../../components/LeftOutList";
import { NotApplicablePairs } from "../../components/NotApplicablePairs";
import { count } from "../../format";
import { AnswerText } from "../../views/AnswerText";
import { isControl } from "./control";
import { MachineEvidence } from "./MachineEvidence";
import { TabLink } from "./TabLink";
import { VerdictBadge } from "../../components/VerdictBadge";

interface Props {
  run: Run;
  machine: string;
  analysis: RunAnalysis;
  trials: Trial[];
  choices: ReactNode;
}

/** Shows the answer for the whole run, followed by the findings and the evidence for the selected machine. */
export function Answer({ run, machine, analysis, choices, ...props }: Props) {
  const trials = props.trials.filter((trial) => trial.machine === machine);
  const findings = analysis.by_setting.filter((each) => each.machine === machine);
  return (
    <Paper component="section" p="lg" aria-label="Answer">
      <Stack gap="sm">
        <Group justify="space-between" align="flex-start">
          <Box flex="1 1 26rem" miw={0}>
            <AnswerText answer={analysis.answer} />
          </Box>
          <Group gap="xs" align="flex-start">
            {choices}
          </Group>
        </Group>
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
        <LeftOutList leftOut={run.left_out} />
        <MachineEvidence run={run} machine={machine} trials={trials.filter(isCounted)} baseline={analysis.baseline} />
      </Stack>
    </Paper>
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
