import { Group } from "@mantine/core";
import { useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";

import { api, unwrap } from "../../api/client";
import { machineQuery, machinesQuery } from "../../api/machines";
import { useIsAdmin } from "../../api/session";
import type { Machine } from "../../api/types";
import { ActionButton } from "../../components/ActionButton";
import { Note, Section } from "../../components/layout";
import { Prose } from "../../components/Prose";

/** Lets an admin revoke the machine's agent or remove the machine. One that is known only from results has neither. */
export function Removal({ machine }: { machine: Machine }) {
  const queryClient = useQueryClient();
  const navigate = useNavigate();
  const { id, name, enrolled, last_seen_at, held_by_run, state_from_file } = machine;
  if (!useIsAdmin() || !(enrolled || last_seen_at || state_from_file)) return null;
  const params = { path: { machine_id: id } };
  const refresh = () => queryClient.invalidateQueries({ queryKey: machinesQuery.queryKey });

  async function remove() {
    await unwrap(api.DELETE("/api/v1/machines/{machine_id}", { params }));
    await navigate({ to: "/machines" });
    queryClient.removeQueries({ queryKey: machineQuery(id).queryKey });
    await refresh();
  }

  return (
    <Section title={enrolled ? "Revoke or remove" : "Remove"} description="No result is deleted.">
      <Group gap="xs">
        {enrolled && (
          <ActionButton
            size="sm"
            label="Revoke the agent"
            consent="Revoke the agent"
            question={`Revoke the agent of ${name}?`}
            act={() => unwrap(api.DELETE("/api/v1/machines/{machine_id}/agent", { params })).then(refresh)}
          >
            Its token stops working at once, and an agent can then join under this name. Runs wait for that agent.
            {held_by_run &&
              " A run holds the machine now. It stays held until it is shown to be restored, or released."}
          </ActionButton>
        )}
        <ActionButton
          size="sm"
          label="Remove the machine"
          consent="Remove the machine"
          question={`Remove ${name}?`}
          act={remove}
          disabled={Boolean(held_by_run)}
        >
          Its labels, use and state are dropped. Its results stay, and while it has any it is still listed.{" "}
          {(enrolled || last_seen_at) && (
            <Prose>
              Its agent is revoked, and runs and schedules that wait for it fail. To take the agent off the machine
              itself, run `mitigauge-agent uninstall` there.
            </Prose>
          )}
        </ActionButton>
      </Group>
      {held_by_run && <Note>It cannot be removed while a run holds it, since it may be weakened.</Note>}
    </Section>
  );
}
