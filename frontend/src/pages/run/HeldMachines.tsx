import { Alert, Text } from "@mantine/core";
import { useQueryClient } from "@tanstack/react-query";

import { alarmsQuery } from "../../api/alarms";
import { api, unwrap } from "../../api/client";
import { runQuery } from "../../api/runs";
import { useIsAdmin } from "../../api/session";
import type { Job, Run } from "../../api/types";
import { ReasonButton } from "../../components/ReasonButton";

const EXPLANATIONS: Partial<Record<Job["state"], string>> = {
  overdue: "Its agent has been silent for longer than expected. The run resumes when it returns.",
  lost: "Its agent has been silent for a long time, so nothing shows that the machine was restored. The run resumes if it returns.",
  unrestored: "The agent could not show that the original state is back. Mitigations there may be weaker than before.",
};

/** Warns of each job that still holds a machine with no proof that it was restored. An admin can release it here. */
export function HeldMachines({ run }: { run: Run }) {
  const queryClient = useQueryClient();
  const admin = useIsAdmin();

  async function release(job: Job, reason: string) {
    const params = { path: { machine_id: job.machine_id } };
    await unwrap(api.POST("/api/v1/machines/{machine_id}/release", { params, body: { reason } }));
    await Promise.all([queryClient.invalidateQueries(runQuery(run.id)), queryClient.invalidateQueries(alarmsQuery)]);
  }

  return run.jobs
    .filter((job) => job.state in EXPLANATIONS)
    .map((job, index) => (
      <Alert
        key={index}
        color={job.state === "overdue" ? "orange" : "red"}
        title={`The job on ${job.machine} is ${job.state}`}
      >
        <Text size="sm" mb="xs">
          {EXPLANATIONS[job.state]} {job.problem} No other run gets the machine until it is restored, or an admin
          releases it.
        </Text>
        {admin && (
          <ReasonButton
            label="Release the machine"
            title={`Release ${job.machine}?`}
            consequence="This ends the job without proof of restoration, so check the machine’s state yourself first. Your name and reason go into the audit log."
            act={(reason) => release(job, reason)}
          />
        )}
      </Alert>
    ));
}
