import { Badge, Code, Group, Stack, Table, Text, Title } from "@mantine/core";

import type { Estimate, MachineEstimate } from "../api/types";
import { WeakensBadge } from "./badges";
import { Note, Section, WideTable } from "./layout";
import { LeftOutList } from "./LeftOutList";
import { Prose } from "./Prose";
import { count, formatDuration } from "../format";
import { describeSwitch } from "../switches";
import { consequencesOf, describeReboots } from "./consequences";

/**
 * Says whether the plan needs the detailed preview: it changes a machine, leaves something out, or has a setting that
 * would change nothing.
 */
export function needsPreview({ machines, left_out }: Estimate): boolean {
  const someChangeNothing = machines.some((plan) => plan.settings.some((each) => each.changes_nothing));
  return someChangeNothing || left_out.length > 0 || consequencesOf(machines).length > 0;
}

export function Preview({ estimate }: { estimate: Estimate }) {
  return (
    <Section title="What each machine goes through">
      <LeftOutList leftOut={estimate.left_out.filter(({ setting }) => setting === null)} />
      {estimate.machines.map((plan) => (
        <Stack key={plan.machine} gap="xs" role="group" aria-label={plan.machine} className="ruled">
          <div>
            <Title order={3}>{plan.machine}</Title>
            <Note>
              {count(plan.trials, "trial")} in about {formatDuration(plan.seconds)}
              {plan.host && `, together with its host ${plan.host}`}
            </Note>
          </div>
          <Text size="sm">{describeReboots(plan)}</Text>
          {plan.replaced_arguments && (
            <Text size="sm">
              Boot settings replace its own <Code>{plan.replaced_arguments}</Code>, for their boot only.
            </Text>
          )}
          <Settings plan={plan} />
          <LeftOutList leftOut={estimate.left_out.filter(({ machine }) => machine === plan.machine)} />
        </Stack>
      ))}
    </Section>
  );
}

function Settings({ plan }: { plan: MachineEstimate }) {
  return (
    <WideTable label={`Settings on ${plan.machine}`} head={["Setting", "Switches", "Effect"]} minWidth={520}>
      {plan.settings.map(({ name, switches, weakens, changes_nothing, chosen_because }) => (
        <Table.Tr key={name}>
          <Table.Td fw={600}>{name}</Table.Td>
          <Table.Td>
            <Prose>{switches.map(describeSwitch).join("; ") || "none"}</Prose>
          </Table.Td>
          <Table.Td maw={{ xs: 260 }}>
            <Group gap={4}>
              {weakens && <WeakensBadge />}
              {changes_nothing && <Badge color="gray">would change nothing</Badge>}
            </Group>
            {changes_nothing && <Text size="xs">{changes_nothing}</Text>}
            {chosen_because && <Text size="xs">{chosen_because}</Text>}
          </Table.Td>
        </Table.Tr>
      ))}
    </WideTable>
  );
}
