import { Alert, Box, Button, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";

import { api, isRefusal, unwrap } from "../../api/client";
import { useMay } from "../../api/session";
import type { NewRun } from "../../api/types";
import { consequencesOf, startLabel } from "../../components/consequences";
import { Note, Section } from "../../components/layout";
import { TextLink } from "../../components/links";
import { Failure, Loading } from "../../components/states";
import { PlanDetails, PlanSummary } from "./PlanText";
import type { Outlook } from "./useEstimate";

/** Shows a summary of the planned run, and the button that starts it. If `brief`, its details start folded. */
export function Plan({ request, outlook, brief }: { request: NewRun; outlook: Outlook; brief: boolean }) {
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
    return estimate ? <PlanSummary estimate={estimate} brief={brief} /> : <Loading />;
  }

  return (
    <Box pos="sticky" top="1rem">
      <Section title="Plan">
        <Stack gap="sm" aria-live="polite" aria-busy={!step && !upToDate}>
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
        {estimate && <PlanDetails key={String(brief)} estimate={estimate} open={!brief} />}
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
