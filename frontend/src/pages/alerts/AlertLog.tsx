import { Anchor, Badge, Button, Checkbox, Group, Stack, Table, Text } from "@mantine/core";
import { useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { getRouteApi } from "@tanstack/react-router";

import { api, unwrap } from "../../api/client";
import { Note, Section, WideTable } from "../../components/layout";
import { AddressLink } from "../../components/links";
import { Failure, Loading } from "../../components/states";
import { formatTime } from "../../format";
import { alertsQuery, type Delivery, destinationsQuery, refresh } from "./queries";

const route = getRouteApi("/alerts");
const COLOURS = { sent: "teal", pending: "gray", retrying: "orange", failed: "red" };

export function AlertLog() {
  const { undelivered = false } = route.useSearch();
  const navigate = route.useNavigate();
  const log = useInfiniteQuery(alertsQuery(undelivered));
  const alerts = log.data?.pages.flat();
  return (
    <Section title="Latest alerts">
      <Checkbox
        label="Only those that did not arrive"
        checked={undelivered}
        onChange={() => void navigate({ search: undelivered ? {} : { undelivered: true }, resetScroll: false })}
      />
      {log.error && <Failure error={log.error} retry={() => void log.refetch()} />}
      {log.isPending && <Loading />}
      {alerts?.length === 0 && <Note>{undelivered ? "No delivery has failed." : "Nothing has happened yet."}</Note>}
      {alerts && alerts.length > 0 && (
        <WideTable label="Alerts" head={["When", "What", "Deliveries"]}>
          {alerts.map(({ id, at, event, title, body, path, deliveries }) => (
            <Table.Tr key={id} style={{ verticalAlign: "top" }}>
              <Table.Td className="nowrap">{formatTime(at)}</Table.Td>
              <Table.Td>
                <AddressLink href={event === "test" ? null : path}>{title}</AddressLink>
                <Text size="sm" c="dimmed" style={{ whiteSpace: "pre-line" }}>
                  {body}
                </Text>
              </Table.Td>
              <Table.Td w={{ xs: "36%" }}>
                <Stack gap={6}>
                  {deliveries.map((each) => (
                    <DeliveryLine key={each.id} delivery={each} />
                  ))}
                  {deliveries.length === 0 && <Note>none</Note>}
                </Stack>
              </Table.Td>
            </Table.Tr>
          ))}
        </WideTable>
      )}
      {log.hasNextPage && (
        <Button variant="default" loading={log.isFetchingNextPage} onClick={() => void log.fetchNextPage()}>
          Show older ones
        </Button>
      )}
    </Section>
  );
}

function DeliveryLine({ delivery }: { delivery: Delivery }) {
  const { id, destination, attempts, problem, due_at } = delivery;
  const state = delivery.state === "pending" && problem ? "retrying" : delivery.state;
  const destinations = useQuery({ ...destinationsQuery, enabled: false }).data;
  const lacksKey = destinations?.some((each) => each.key_problem && each.key_problem === problem);
  const retrying = useMutation({
    mutationFn: () =>
      unwrap(api.POST("/api/v1/alert-deliveries/{delivery_id}/retry", { params: { path: { delivery_id: id } } })),
    onSuccess: refresh,
  });
  return (
    <div>
      <Group gap="2px 8px">
        <Badge color={COLOURS[state]}>{state}</Badge>
        {destination}
        {problem && (
          <Anchor component="button" size="sm" disabled={retrying.isPending} onClick={() => retrying.mutate()}>
            Try again now
          </Anchor>
        )}
      </Group>
      {problem && (
        <Note>
          {attempts > 0 && `Attempt ${attempts}: `}
          {lacksKey ? "Its key is missing." : problem} {due_at && `Next: ${formatTime(due_at)}.`}
        </Note>
      )}
      {retrying.error && <Failure title="It was not tried again" error={retrying.error} />}
    </div>
  );
}
