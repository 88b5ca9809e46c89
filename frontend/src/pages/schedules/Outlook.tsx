import { Alert, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import type { MachineEstimate, NewRun } from "../../api/types";
import { Prose } from "../../components/Prose";
import { Failure, Loading } from "../../components/states";
import { count, listBriefly } from "../../format";
import { timeInAll } from "../../runTime";
import { estimateQuery } from "./queries";

/** Shows how long the run would take, and which machines it would reboot or weaken, if it started now. */
export function Outlook({ run }: { run: NewRun }) {
  const { data: estimate, error } = useQuery(estimateQuery(run));
  if (error) return <Failure title="This run cannot start" error={error} />;
  if (!estimate) return <Loading />;
  const named = (applies: (plan: MachineEstimate) => boolean) =>
    listBriefly(estimate.machines.filter(applies).map(({ machine, host }) => machine + (host ? ` (on ${host})` : "")));
  const rebooted = named(({ reboots, host_reboots }) => reboots + host_reboots > 0);
  const weakened = named(({ settings }) => settings.some((each) => each.weakens));
  const summary = estimate.machines.length === 1 ? estimate.machines[0]?.summary : undefined;
  return (
    <Alert color={rebooted || weakened ? "orange" : "gray"} role="status">
      <Stack gap={4}>
        <Text size="sm">
          {summary?.time ?? `${timeInAll(estimate)} on ${count(estimate.machines.length, "machine")}.`}{" "}
          {rebooted ? `It reboots ${rebooted}.` : "It reboots nothing."} {weakened && `It weakens ${weakened}.`}
        </Text>
        {summary && (
          <Text size="sm">
            {summary.precision} {summary.method}
          </Text>
        )}
        {estimate.left_out.map(({ machine, setting, reason }) => (
          <Text size="sm" key={`${machine} ${setting}`}>
            Left out: {setting ? `${setting} on ${machine}` : machine}. <Prose>{reason}</Prose>
          </Text>
        ))}
      </Stack>
    </Alert>
  );
}
