import { Alert, Anchor, Group, Pagination, Paper, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";

import { type Inventory, inventoryQuery } from "../../api/inventory";
import type { Machine } from "../../api/types";
import { For } from "../../components/For";
import { Note, Page } from "../../components/layout";
import { ButtonLink, TextLink } from "../../components/links";
import { Prose } from "../../components/Prose";
import { Empty, Loaded } from "../../components/states";
import { count } from "../../format";
import { FilterFields } from "./FilterFields";
import { csvAddress, type Filters } from "./filters";
import { LabelUses } from "./LabelUses";
import { MachineTable } from "./MachineTable";
import { TwinsSection } from "./TwinsSection";

const PAGE_SIZE = 25;

export function MachinesPage() {
  const { page = 1, ...filters } = useSearch({ from: "/machines" });
  const label = filters.label ? [filters.label] : undefined;
  const inventory = useQuery(inventoryQuery({ ...filters, label, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE }));
  return (
    <Page
      title="Machines"
      description="Each with its state outside runs."
      action={
        <Group gap="xs">
          <ButtonLink to="/fleet-cost" search={{ label: filters.label }} variant="default">
            Fleet cost
          </ButtonLink>
          <For role="admin">
            <ButtonLink to="/machines/new">Add machine</ButtonLink>
          </For>
        </Group>
      }
    >
      <Loaded query={inventory}>
        {(found) =>
          found.tally.machines === 0 ? (
            <Empty title="No machine has reported yet">
              <Prose>
                Adding one takes a single command. Without an agent, `mitigauge import` takes its state file.
              </Prose>
            </Empty>
          ) : (
            <>
              <Headline inventory={found} />
              <FilterFields filters={filters} inventory={found} />
              <UpgradeNotices machines={found.machines} />
              <Matching inventory={found} filters={filters} page={page} isBusy={inventory.isPlaceholderData} />
              {found.matching > 0 && <TwinsSection twins={found.twins} filters={filters} />}
              <LabelUses labels={found.labels} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Headline({ inventory: { headline, tally } }: { inventory: Inventory }) {
  return (
    <Paper p="md" bd={tally.violating || tally.mitigations_off ? "1.5px solid red.9" : undefined}>
      <Text fz={{ base: "md", xs: "lg" }} fw={600}>
        {headline}
      </Text>
      {tally.exposed > 0 && <Note>A machine is exposed if its kernel names any hole, or if it violates its use.</Note>}
    </Paper>
  );
}

/** Says how to make each kind of upgrade that a machine on this page needs. For several machines, it says so once. */
function UpgradeNotices({ machines }: { machines: Machine[] }) {
  return (["service", "agent"] as const).map((side) => {
    const [first, ...others] = machines.flatMap(({ upgrade }) => (upgrade?.of === side ? [upgrade] : []));
    return (
      first && (
        <Alert key={side} color="orange" role="status" p="xs">
          <Prose>{first.message}</Prose>
          {others.length > 0 && ` The same goes for ${others.length} more, marked below.`}
        </Alert>
      )
    );
  });
}

function Matching(props: { inventory: Inventory; filters: Filters; page: number; isBusy: boolean }) {
  const { inventory, filters, page, isBusy } = props;
  const navigate = useNavigate({ from: "/machines" });
  if (inventory.machines.length === 0) {
    const title = inventory.matching ? "The list has fewer pages" : "No machine matches";
    return <Empty title={title} action={<ButtonLink to="/machines">Show every machine</ButtonLink>} />;
  }
  return (
    <Paper px="xs" aria-busy={isBusy}>
      <Group gap="xs" pt="xs" px="xs" fz="sm">
        {count(inventory.matching, "machine")}
        {filters.twins && " in one group of twins"}
        {Object.values(filters).some(Boolean) && <TextLink to="/machines">Show every machine</TextLink>}
        <Anchor inherit href={csvAddress(filters)} download ml="auto">
          Download CSV
        </Anchor>
      </Group>
      <MachineTable machines={inventory.machines} columns={inventory.vulnerabilities} />
      {inventory.matching > PAGE_SIZE && (
        <Pagination
          component="nav"
          aria-label="Pages of machines"
          size="sm"
          pb="xs"
          total={Math.ceil(inventory.matching / PAGE_SIZE)}
          value={page}
          onChange={(turned) => void navigate({ search: { ...filters, page: turned > 1 ? turned : undefined } })}
          getControlProps={(control) => ({ "aria-label": `${control} page` })}
        />
      )}
    </Paper>
  );
}
