import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { useDebouncedValue, useDisclosure } from "@mantine/hooks";
import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { ROUNDS } from "../../amounts";
import { api, unwrap } from "../../api/client";
import { runQuery } from "../../api/runs";
import { useMay } from "../../api/session";
import type { Run } from "../../api/types";
import { FormDialog } from "../../components/dialogs";
import { consequencesOf, startLabel } from "../../components/consequences";
import { Note } from "../../components/layout";
import { NumberField } from "../../components/NumberField";
import { needsPreview, Preview } from "../../components/Preview";
import { Prose } from "../../components/Prose";
import { Failure, Loading } from "../../components/states";
import { count, formatDuration } from "../../format";
import { readNumber, type Typed } from "../../numbers";

const TYPING_PAUSE_MS = 300;

/** Opens a dialog that previews more rounds of this run, and adds them once the user agrees. */
export function AddRounds({ run }: { run: Run }) {
  const [asking, { open, close }] = useDisclosure();
  if (!useMay("runner") || !run.extendable) return null;
  return (
    <>
      <Button variant="default" onClick={open}>
        Add rounds
      </Button>
      <FormDialog opened={asking} onClose={close} title="Add rounds to this run" size="lg" withCloseButton={false}>
        <Fields run={run} close={close} />
      </FormDialog>
    </>
  );
}

function Fields({ run, close }: { run: Run; close: () => void }) {
  const queryClient = useQueryClient();
  const path = { run_id: run.id };
  // Until the user types, the service proposes the number.
  const [typed, setTyped] = useState<Typed>();
  const [settled] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const body = { rounds: readNumber(settled, ROUNDS).value };
  const query = useQuery({
    queryKey: ["more-rounds", run.id, run.revision, body],
    queryFn: () => unwrap(api.POST("/api/v1/runs/{run_id}/rounds/estimate", { params: { path }, body })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const adding = useMutation({
    mutationFn: (rounds: number) =>
      unwrap(
        api.POST("/api/v1/runs/{run_id}/rounds", {
          params: { path, header: { "idempotency-key": key } },
          body: { rounds },
        }),
      ),
    onSuccess: (extended) => {
      close();
      queryClient.setQueryData(runQuery(run.id).queryKey, extended);
    },
  });
  const estimate = query.error ? undefined : query.data;
  const rounds = typed ?? estimate?.rounds;
  const upToDate =
    estimate !== undefined && !query.isPlaceholderData && readNumber(rounds, ROUNDS).value === estimate.rounds;
  const consequences = consequencesOf(estimate?.machines ?? []);
  const forbidden = !useMay("operator") && consequences.length > 0;
  return (
    <Stack gap="sm">
      <NumberField
        rule={ROUNDS}
        label="Rounds to add"
        description={
          estimate &&
          `About ${estimate.suggested_rounds} more are suggested. That allows for the stricter tests, so a new run would need fewer.`
        }
        value={rounds}
        onChange={(changed) => setTyped(changed ?? "")}
      />
      {query.error && <Failure title="No rounds can be added" error={query.error} />}
      {query.isPending && <Loading />}
      {estimate && (
        <Stack gap="sm" aria-live="polite" aria-busy={!upToDate} opacity={upToDate ? 1 : 0.6}>
          <Text size="sm">
            {count(estimate.rounds, "more round")} of the same settings and workloads, in about{" "}
            {formatDuration(estimate.seconds)}. {estimate.machines[0]?.summary.precision}
          </Text>
          {estimate.warnings.map(({ code, message, advice }) => (
            <Alert key={message} color={code === "extended" ? "gray" : "yellow"} p="xs" role="note">
              <Prose>{`${message} ${advice}`}</Prose>
            </Alert>
          ))}
          {needsPreview(estimate) && <Preview estimate={estimate} />}
        </Stack>
      )}
      {adding.error && <Failure title="No rounds were added" error={adding.error} />}
      {forbidden && <Note>A run that reboots or changes a machine needs the role operator.</Note>}
      <Group justify="flex-end">
        <Button variant="default" onClick={close}>
          Back
        </Button>
        <Button
          h="auto"
          py={10}
          styles={{ label: { whiteSpace: "normal" } }}
          color={consequences.length > 0 ? "red.9" : undefined}
          disabled={!upToDate || forbidden}
          loading={adding.isPending}
          onClick={() => estimate && adding.mutate(estimate.rounds)}
        >
          {consequences.length > 0 ? startLabel(consequences) : "Add them"}
        </Button>
      </Group>
    </Stack>
  );
}
