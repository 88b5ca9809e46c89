import { Group, Paper, Table, Text } from "@mantine/core";
import { useQuery, useQueryClient } from "@tanstack/react-query";

import { deletedRunsQuery, purgeRun, refreshLists } from "../../api/deletion";
import type { DeletedRun } from "../../api/types";
import { ActionButton } from "../../components/ActionButton";
import { Page, WideTable } from "../../components/layout";
import { ButtonLink } from "../../components/links";
import { RestoreRun } from "../../components/RestoreRun";
import { Empty, Loaded } from "../../components/states";
import { formatDate, listBriefly } from "../../format";

const HEAD = ["Run", "Machines", "Workloads", "Deleted", "Kept until", "Actions"];

export function DeletedRunsPage() {
  const runs = useQuery(deletedRunsQuery());
  return (
    <Page
      title="Deleted runs"
      description="Each can be restored for 30 days. Until then, it counts in no list or view."
      action={
        <ButtonLink to="/runs" variant="default">
          Back to the Archive
        </ButtonLink>
      }
    >
      <Loaded query={runs}>
        {(found) =>
          found.length === 0 ? (
            <Empty title="There are no deleted runs" />
          ) : (
            <Paper px="xs">
              <WideTable label="Deleted runs" head={HEAD}>
                {found.map((run) => (
                  <Row key={run.id} run={run} />
                ))}
              </WideTable>
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}

function Row({ run }: { run: DeletedRun }) {
  return (
    <Table.Tr>
      <Table.Td fw={500}>{run.name}</Table.Td>
      <Table.Td>{listBriefly(run.machines, 2)}</Table.Td>
      <Table.Td>{listBriefly(run.workloads, 2)}</Table.Td>
      <Table.Td className="nowrap">
        {formatDate(run.deleted_at)}
        <Text size="xs" c="dimmed">
          by {run.deleted_by}
        </Text>
      </Table.Td>
      <Table.Td className="nowrap">{formatDate(run.purge_at)}</Table.Td>
      <Table.Td w={{ xs: 200 }}>
        <Group gap={6}>
          <RestoreRun id={run.id} size="compact-xs" />
          <Purge run={run} />
        </Group>
      </Table.Td>
    </Table.Tr>
  );
}

function Purge({ run }: { run: DeletedRun }) {
  const queryClient = useQueryClient();
  const purge = () => purgeRun(run.id).then(() => refreshLists(queryClient));
  return (
    <ActionButton label="Purge now" question={`Purge ${run.name}?`} consent="Purge the run" act={purge}>
      Its results and raw output go for good. Only a backup can bring them back.
    </ActionButton>
  );
}
