import { Button, Group } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";

import { api, unwrap } from "../../api/client";
import { machineQuery, machinesQuery } from "../../api/machines";
import { useIsAdmin } from "../../api/session";
import type { Machine } from "../../api/types";
import { Confirmation } from "../../components/dialogs";
import { Note, Section } from "../../components/layout";
import { Prose } from "../../components/Prose";

/** Lets an admin revoke the machine's agent or remove the machine. One that is known only from results has neither. */
export function Removal({ machine }: { machine: Machine }) {
  const queryClient = useQueryClient();
  const navigate = useNavigate();
  const { id, name, enrolled, last_seen_at, held_by_run } = machine;
  if (!useIsAdmin() || !(enrolled || last_seen_at)) return null;
  const params = { path: { machine_id: id } };
  const refresh = () => queryClient.invalidateQueries({ queryKey: machinesQuery.queryKey });

  async function remove() {
    await unwrap(api.DELETE("/api/v1/machines/{machine_id}", { params }));
    await navigate({ to: "/machines" });
    queryClient.removeQueries({ queryKey: machineQuery(id).queryKey });
    await refresh();
  }

  return (
    <Section title="Revoke or remove" description="Neither deletes a result.">
      <Group gap="xs">
        {enrolled && (
          <Asking
            label="Revoke the agent"
            title={`Revoke the agent of ${name}?`}
            act={() => unwrap(api.DELETE("/api/v1/machines/{machine_id}/agent", { params })).then(refresh)}
          >
            Its token stops working at once, and an agent can then join under this name. Runs wait for that agent.
            {held_by_run &&
              " A run holds the machine now. It stays held until it is shown to be restored, or released."}
          </Asking>
        )}
        <Asking label="Remove the machine" title={`Remove ${name}?`} act={remove} disabled={Boolean(held_by_run)}>
          Its agent is revoked, its labels are dropped, and runs and schedules that wait for it fail. Its results stay,
          and while it has any it is listed among the machines without an agent.{" "}
          <Prose>To take the agent off the machine itself, run `mitigauge-agent uninstall` there.</Prose>
        </Asking>
      </Group>
      {held_by_run && <Note>It cannot be removed while a run holds it, since it may be weakened.</Note>}
    </Section>
  );
}

interface AskingProps {
  label: string;
  title: string;
  act: () => Promise<unknown>;
  disabled?: boolean;
  children: ReactNode;
}

function Asking({ act, disabled, ...question }: AskingProps) {
  const [asking, { open, close }] = useDisclosure();
  const acting = useMutation({ mutationFn: act, onSuccess: close });
  return (
    <>
      <Button variant="default" disabled={disabled} onClick={open}>
        {question.label}
      </Button>
      <Confirmation {...question} {...{ asking, close, acting }} failed="Nothing was changed" />
    </>
  );
}
