import { Badge, Group, Stack, Table, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import type { Job, Restoration, Run } from "../../api/types";
import { Note, Section, WideTable } from "../../components/layout";
import { Prose } from "../../components/Prose";
import { Loaded } from "../../components/states";
import { restorationsQuery } from "./queries";
import { describeRestoration } from "./restoration";
import { SideBySide } from "./SideBySide";

export function hasProof(run: Run): boolean {
  return run.jobs.some(describeRestoration);
}

export function Proof({ run }: { run: Run }) {
  const restorations = useQuery(restorationsQuery(run));
  const jobs = run.jobs.filter(describeRestoration);
  // Finds a job's states by position. A host has one job for each of its guests, and the service lists a machine's
  // states in the order of its jobs.
  const statesOf = (job: Job, all: Restoration[]) => {
    const reported = run.jobs.filter((each) => each.machine === job.machine && each.state_unchanged !== null);
    return all.filter((each) => each.machine === job.machine)[reported.indexOf(job)];
  };
  return (
    <Section title="Proof of restoration" description="What each agent checked after it had undone its changes.">
      {jobs.length === 0 && <Note>No agent has reported the end of a job in this run.</Note>}
      <Loaded query={restorations}>
        {(all) => jobs.map((job, index) => <JobProof key={index} job={job} states={statesOf(job, all)} />)}
      </Loaded>
    </Section>
  );
}

function JobProof({ job, states }: { job: Job; states?: Restoration }) {
  const restoration = describeRestoration(job);
  return (
    <Stack gap="xs" role="group" aria-label={job.machine} className="ruled">
      <Group gap="xs">
        <Title order={3} miw={0}>
          {job.machine}
        </Title>
        {job.role === "host" && <Badge color="violet">host</Badge>}
        <Badge color={restoration?.colour}>{restoration?.outcome.toLowerCase()}</Badge>
        {job.mechanism && <Note>booted by {job.mechanism}</Note>}
      </Group>
      {job.checks.length > 0 && (
        <WideTable label={`Checks on ${job.machine}`} head={["Check", "Outcome", "Evidence"]}>
          {job.checks.map(({ subject, passed, detail }, index) => (
            <Table.Tr key={index}>
              <Table.Td w={{ xs: "22%" }}>{subject}</Table.Td>
              <Table.Td w={{ xs: 110 }}>
                <Badge color={passed ? "teal" : "red"}>{passed ? "passed" : "failed"}</Badge>
              </Table.Td>
              <Table.Td>
                <Prose>{detail}</Prose>
              </Table.Td>
            </Table.Tr>
          ))}
        </WideTable>
      )}
      {states && (
        <SideBySide
          label={`State of ${job.machine}`}
          sides={["Before", "After"]}
          rows={states.rows}
          summary="The whole state, before and after"
        />
      )}
    </Stack>
  );
}
