import { Alert, Text } from "@mantine/core";

import type { Run, RunAnalysis } from "../../api/types";
import { distinct } from "../../collections";
import { LeftOutList } from "../../components/LeftOutList";
import { Prose } from "../../components/Prose";
import { count } from "../../format";
import { AnswerCard, Lines } from "../../views/AnswerCard";
import { Restorations } from "./MachineEvidence";
import { NextQuestions } from "./NextQuestions";
import { TabLink } from "./TabLink";

/** Shows the answer for the whole run, with its problems and whether its machines were restored. */
export function Answer({ run, machine, analysis }: { run: Run; machine: string; analysis: RunAnalysis }) {
  const method = [run.method, run.notice, ...conclusionsOf(run)].filter((line) => typeof line === "string");
  return (
    <AnswerCard
      answer={analysis.answer}
      beside={
        <>
          <FirstProblem run={run} said={(analysis.answer.caveats ?? []).filter((each) => each.is_gap)} />
          <LeftOutList leftOut={run.left_out} />
          <Restorations run={run} machine={machine} />
        </>
      }
      method={method.length > 0 && <Lines lines={method} />}
      links={analysis.comparisons.length > 0 && <NextQuestions run={run} machine={machine} />}
    />
  );
}

/** Counts the run's problems, and quotes the first that the answer has not quoted already. */
function FirstProblem({ run, said }: { run: Run; said: { message: string }[] }) {
  if (run.problems.length === 0) return null;
  const opening = (text: string) => text.replace(/\s+/g, " ").slice(0, 60).replace(/\.$/, "");
  const first = run.problems.find((each) => !said.some(({ message }) => message.includes(opening(each.message))));
  return (
    <Alert color={said.length > 0 ? "red" : "gray"} role="note" p="xs" fz="sm" aria-label="Problems">
      {first && (
        <Text size="sm" lineClamp={3}>
          {distinct([first.machine, first.setting, first.workload].filter(Boolean)).join(" · ")}:{" "}
          <Prose>{first.message}</Prose>
        </Text>
      )}
      <TabLink tab="problems">{`See ${run.problems.length > 1 ? count(run.problems.length, "problem") : "the problem"}`}</TabLink>
    </Alert>
  );
}

/** Says why the run stopped adding stages on each machine. */
function conclusionsOf({ jobs, stopping }: Run): string[] {
  if (stopping !== "until" && stopping !== "extended") return [];
  const last = new Map(jobs.filter((job) => job.role === "measured").map((job) => [job.machine, job.conclusion]));
  return [...last].flatMap(([machine, conclusion]) => (conclusion ? `${machine}: ${conclusion}` : []));
}
