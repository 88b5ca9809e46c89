import { Alert, Anchor, Box, Button, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";

import { api, isRefusal, unwrap } from "../../api/client";
import { useMay } from "../../api/session";
import type { Estimate, MachineEstimate, NewRun } from "../../api/types";
import { distinct, sum } from "../../collections";
import { Note, Section } from "../../components/layout";
import { TextLink } from "../../components/links";
import { NotApplicablePairs } from "../../components/NotApplicablePairs";
import { Prose } from "../../components/Prose";
import { Failure, Loading } from "../../components/states";
import { count, formatBytes, formatPercent, listBriefly } from "../../format";
import { timeInAll } from "../../runTime";
import { consequencesOf, startLabel } from "../../components/consequences";
import { needsPreview, PREVIEW_ID } from "../../components/Preview";
import type { Outlook } from "./useEstimate";

const LITTLE_DISK = 2 ** 20;

/** Shows a summary of the planned run, and the button that starts it. */
export function Plan({ request, outlook }: { request: NewRun; outlook: Outlook }) {
  const { step, query, estimate, upToDate } = outlook;
  const navigate = useNavigate();
  const [secondRunKey] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const starting = useMutation({
    mutationFn: start,
    onSuccess: async ({ runId, wasUnderWay }) => {
      if (!wasUnderWay) await navigate({ to: "/runs/$runId", params: { runId } });
    },
  });
  const isOfThisRequest = JSON.stringify(starting.variables?.body) === JSON.stringify(request);
  const consequences = consequencesOf(estimate?.machines ?? []);
  const forbidden = !useMay("operator") && consequences.length > 0;

  function summary() {
    if (step) return <Note>{step}</Note>;
    if (isRefusal(query.error)) return <Failure title="This run cannot start" error={query.error} />;
    if (query.error) return <Failure error={query.error} retry={() => void query.refetch()} />;
    return estimate ? <EstimateView estimate={estimate} /> : <Loading />;
  }

  return (
    <Box pos="sticky" top="1rem">
      <Section title="Plan">
        <Stack gap="sm" aria-live="polite" aria-busy={!step && !upToDate} opacity={step || upToDate ? 1 : 0.6}>
          {summary()}
        </Stack>
        {starting.error && isOfThisRequest && <Failure title="The run did not start" error={starting.error} />}
        {starting.data?.wasUnderWay && isOfThisRequest && (
          <Alert color="yellow" p="xs">
            You have{" "}
            <TextLink to="/runs/$runId" params={{ runId: starting.data.runId }}>
              started this run already
            </TextLink>
            , and it has not ended.
            <Button
              display="block"
              mt="xs"
              size="xs"
              variant="default"
              onClick={() => starting.mutate({ body: request, key: secondRunKey })}
            >
              Queue a second one
            </Button>
          </Alert>
        )}
        <Button
          size="md"
          h="auto"
          py={11}
          styles={{ label: { whiteSpace: "normal", overflowWrap: "anywhere", lineHeight: 1.25 } }}
          color={consequences.length > 0 ? "red.9" : undefined}
          disabled={!estimate || !upToDate || forbidden}
          loading={starting.isPending}
          onClick={() => starting.mutate({ body: request })}
        >
          {startLabel(consequences)}
        </Button>
        {forbidden && <Note>A run that reboots or changes a machine needs the role operator.</Note>}
        {consequences.length > 0 && !consequences.some(({ action }) => action === "reboot by hand") && (
          <Note>However the run ends, each machine is put back, and the run page shows the proof.</Note>
        )}
      </Section>
    </Box>
  );
}

/**
 * Starts the run. Without `key`, the service returns an identical run that is still under way instead of starting a
 * second one, and `wasUnderWay` reports that.
 */
async function start({ body, key }: { body: NewRun; key?: string }) {
  const sending = api.POST("/api/v1/runs", { body, params: { header: { "idempotency-key": key } } });
  const { id } = await unwrap(sending);
  return { runId: id, wasUnderWay: !key && (await sending).response.headers.has("Idempotent-Replayed") };
}

function EstimateView({ estimate }: { estimate: Estimate }) {
  const { machines, max_parallel } = estimate;
  const total = (of: (plan: MachineEstimate) => number) => sum(machines.map(of));
  const reboots = total((plan) => plan.reboots + plan.host_reboots);
  const disk = Math.max(...machines.map((plan) => plan.disk_bytes));
  const pace = max_parallel && max_parallel < machines.length ? `${max_parallel} at a time` : "which work in parallel";
  const expected = machines.map((plan) => <Expected key={plan.machine} plan={plan} named={machines.length > 1} />);
  return (
    <>
      <div>
        <Text fz={26} fw={650}>
          {timeInAll(estimate)}
        </Text>
        <Note>
          {count(
            total((plan) => plan.trials),
            "trial",
          )}
          {reboots > 0 && ` and ${count(reboots, "reboot")}`}
          {machines.length > 1 && ` on ${machines.length} machines, ${pace}`}
          {estimate.expected_seconds !== estimate.seconds && ", to begin with"}
        </Note>
        {disk >= LITTLE_DISK && <Note>Up to {formatBytes(disk)} of disk for the workloads’ data</Note>}
      </div>
      {needsPreview(estimate) && <Highlights estimate={estimate} />}
      {machines.length === 1 ? (
        expected
      ) : (
        <details>
          <summary>What to expect of each machine</summary>
          <Stack gap="sm">{expected}</Stack>
        </details>
      )}
      <NotApplicablePairs pairs={estimate.not_applicable} />
      {estimate.warnings.map(({ message, advice }) => (
        <Alert key={message} color="yellow" p="xs" role="status">
          {message} <Prose>{advice}</Prose>
        </Alert>
      ))}
    </>
  );
}

function Highlights({ estimate }: { estimate: Estimate }) {
  const settings = estimate.machines.flatMap((plan) => plan.settings);
  const where = estimate.machines.length > 1 ? " on some or all" : "";
  const lines = {
    Weakens: settings.filter((each) => each.weakens).map((each) => each.name),
    [`Would change nothing${where}`]: settings.filter((each) => each.changes_nothing).map((each) => each.name),
    "Left out": estimate.left_out.map(({ machine, setting }) => (setting ? `${setting} on ${machine}` : machine)),
  };
  return (
    <div>
      {Object.entries(lines).map(
        ([title, names]) =>
          names.length > 0 && (
            <Text key={title} size="sm">
              <b>{title}:</b> {listBriefly(distinct(names))}
            </Text>
          ),
      )}
      <Anchor component="button" size="sm" onClick={() => document.getElementById(PREVIEW_ID)?.scrollIntoView()}>
        See what each machine goes through
      </Anchor>
    </div>
  );
}

function Expected({ plan, named }: { plan: MachineEstimate; named: boolean }) {
  const { time, precision, method } = plan.summary;
  const detectable = plan.detectable.flatMap(({ workload, cost }) =>
    cost === null ? [] : `${formatPercent(cost)} in ${workload}`,
  );
  return (
    <Stack gap={4}>
      {named && <Text fw={600}>{plan.machine}</Text>}
      <Text size="sm">
        <b>Time:</b> {time}
      </Text>
      <Text size="sm">
        <b>Precision:</b> {precision}
      </Text>
      {detectable.length > 0 && <Note>Four times in five it detects a cost of {detectable.join(", ")}.</Note>}
      <Text size="sm">
        <b>Method:</b> {method}
      </Text>
    </Stack>
  );
}
