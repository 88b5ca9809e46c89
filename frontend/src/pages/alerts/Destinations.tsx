import { Alert, Badge, Button, Group, Table } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { groupBy } from "../../collections";
import { ConfirmDelete } from "../../components/dialogs";
import { Note, Section, WideTable } from "../../components/layout";
import { Prose } from "../../components/Prose";
import { Failure, Loaded } from "../../components/states";
import { formatTime, listBriefly } from "../../format";
import { EditDestination } from "./EditDestination";
import { type Destination, destinationsQuery, EVENTS, pathOf, refresh } from "./queries";

export function Destinations() {
  const destinations = useQuery(destinationsQuery);
  return (
    <Section title="Destinations">
      <KeyProblems destinations={destinations.data ?? []} />
      <Loaded query={destinations}>
        {(found) =>
          found.length === 0 ? (
            <Note>There are none, so alerts are only listed here.</Note>
          ) : (
            <WideTable label="Destinations" head={["Name", "Gets", "Last sent", "Actions"]}>
              {found.map((destination) => (
                <Row key={destination.id} destination={destination} />
              ))}
            </WideTable>
          )
        }
      </Loaded>
    </Section>
  );
}

/** Explains each problem with the key once, however many destinations have it. */
function KeyProblems({ destinations }: { destinations: Destination[] }) {
  const troubled = destinations.filter((each) => each.key_problem);
  return groupBy(troubled, (each) => each.key_problem ?? "").map((alike) => (
    <Alert
      key={alike[0].id}
      color="red"
      title={`Key problem in ${alike.length > 1 ? "each of " : ""}${listBriefly(alike.map(({ name }) => name))}`}
    >
      <Prose>{alike[0].key_problem ?? ""}</Prose>
    </Alert>
  ));
}

function Row({ destination }: { destination: Destination }) {
  const { name, address, events, last_sent_at, undelivered, key_problem } = destination;
  const path = pathOf(destination);
  const testing = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/alert-destinations/{destination_id}/test", path)),
    onSuccess: refresh,
  });
  return (
    <Table.Tr>
      <Table.Td>
        {name} {key_problem && <Badge color="red">key problem</Badge>}
        <Note>{address}</Note>
      </Table.Td>
      <Table.Td>
        {events.length === Object.keys(EVENTS).length ? "everything" : events.join(", ") || "nothing"}
      </Table.Td>
      <Table.Td>
        <Group gap="xs">
          {last_sent_at ? formatTime(last_sent_at) : "never"}
          {undelivered > 0 && <Badge color="red">{undelivered} undelivered</Badge>}
        </Group>
      </Table.Td>
      <Table.Td w={{ xs: 260 }}>
        <Group gap="xs" wrap="nowrap">
          <Button variant="default" size="xs" loading={testing.isPending} onClick={() => testing.mutate()}>
            Send a test
          </Button>
          <EditDestination destination={destination} />
          <ConfirmDelete
            name={name}
            consequence="Alerts that have not reached it yet never will."
            remove={() => unwrap(api.DELETE("/api/v1/alert-destinations/{destination_id}", path)).then(refresh)}
          />
        </Group>
        {testing.error && <Failure title="No test was sent" error={testing.error} />}
      </Table.Td>
    </Table.Tr>
  );
}
