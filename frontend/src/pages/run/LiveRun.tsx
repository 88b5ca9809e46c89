import { Button, Group, Modal, Switch, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation, useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { runQuery } from "../../api/runs";
import { useMay } from "../../api/session";
import type { Run } from "../../api/types";
import { Section } from "../../components/layout";
import { LeftOutList } from "../../components/LeftOutList";
import { RunProgress } from "../../components/RunProgress";
import { Failure } from "../../components/states";
import { listBriefly } from "../../format";
import { Log } from "./Log";
import { useRunView } from "./useRunView";

const TAIL_LINES = 12;

export function LiveRun({ run }: { run: Run }) {
  const [view, show] = useRunView();
  return (
    <Section title="Progress" description={`${listBriefly(run.workloads, 5)} under ${listBriefly(run.settings, 5)}`}>
      <RunProgress run={run} />
      <LeftOutList leftOut={run.left_out} />
      <Log run={run} limit={TAIL_LINES} />
      <Switch
        label="Show results so far"
        description="They appear by themselves at the end. Drawing them takes CPU time, which matters if this browser is on the machine being measured."
        checked={Boolean(view.early)}
        onChange={(event) => show({ early: event.currentTarget.checked || undefined })}
      />
    </Section>
  );
}

export function CancelButton({ run }: { run: Run }) {
  const queryClient = useQueryClient();
  const [asking, { open, close }] = useDisclosure();
  const cancelling = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/runs/{run_id}/cancel", { params: { path: { run_id: run.id } } })),
    onSuccess: close,
    onSettled: () => queryClient.invalidateQueries(runQuery(run.id)),
  });
  if (!useMay("runner")) return null;
  return (
    <>
      <Button color="red" variant="light" disabled={Boolean(run.cancelled_at)} onClick={open}>
        Cancel
      </Button>
      <Modal opened={asking} onClose={close} title="Cancel this run?" withCloseButton={false}>
        <Text size="sm">
          The current trial is stopped and each machine is restored
          {run.jobs.some((job) => job.mechanism) && ", which may take a reboot"}. Finished trials are kept.
        </Text>
        {cancelling.error && <Failure title="The run was not cancelled" error={cancelling.error} />}
        <Group justify="flex-end" mt="md">
          <Button variant="default" onClick={close}>
            Keep running
          </Button>
          <Button color="red" loading={cancelling.isPending} onClick={() => cancelling.mutate()}>
            Cancel the run
          </Button>
        </Group>
      </Modal>
    </>
  );
}
