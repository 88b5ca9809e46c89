/** Puts a run's estimate into words: what a person must know before starting it, and the details. */

import { Alert, Anchor, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";

import type { Estimate, MachineEstimate } from "../../api/types";
import { distinct, sum } from "../../collections";
import { consequencesOf, describeRisk } from "../../components/consequences";
import { Fold } from "../../components/Fold";
import { Note } from "../../components/layout";
import { NotApplicablePairs } from "../../components/NotApplicablePairs";
import { needsPreview, Preview } from "../../components/Preview";
import { Prose } from "../../components/Prose";
import { count, formatBytes, formatPercent, listBriefly } from "../../format";
import { timeInAll } from "../../runTime";

const LITTLE_DISK = 2 ** 20;

export function PlanSummary({ estimate, brief }: { estimate: Estimate; brief: boolean }) {
  const { machines, max_parallel } = estimate;
  const total = (of: (plan: MachineEstimate) => number) => sum(machines.map(of));
  const reboots = total((plan) => plan.reboots + plan.host_reboots);
  const pace = max_parallel && max_parallel < machines.length ? `${max_parallel} at a time` : "which work in parallel";
  const risk = describeRisk(consequencesOf(machines));
  return (
    <>
      <div>
        <Text fz={26} fw={650}>
          {timeInAll(estimate)}
        </Text>
        <Note>
          {count(
            total((plan) => plan.trials),
            "trial",
          )}
          {reboots > 0 && ` and ${count(reboots, "reboot")}`}
          {machines.length > 1 && ` on ${machines.length} machines, ${pace}`}
          {estimate.expected_seconds !== estimate.seconds && ", to begin with"}
        </Note>
      </div>
      {risk && <Text size="sm">{risk}</Text>}
      <Highlights estimate={estimate} brief={brief} />
      <Chosen estimate={estimate} />
      {estimate.warnings.map(({ message, advice }) => (
        <Alert key={message} color="yellow" p="xs" role="status">
          {message} <Prose>{advice}</Prose>
        </Alert>
      ))}
    </>
  );
}

/** Says which settings were chosen for the use, and why. The plan in full says it for each machine. */
function Chosen({ estimate }: { estimate: Estimate }) {
  const settings = estimate.machines.flatMap((plan) => plan.settings).filter((each) => each.chosen_because);
  return distinct(settings.map(({ name }) => name)).map((name) => {
    const [reason, ...others] = distinct(
      settings.filter((each) => each.name === name).map((each) => each.chosen_because),
    );
    return (
      <Text key={name} size="sm" style={{ overflowWrap: "anywhere" }}>
        <b>{name}:</b> {others.length > 0 ? "The reason differs between machines." : reason}
      </Text>
    );
  });
}

function Highlights({ estimate, brief }: { estimate: Estimate; brief: boolean }) {
  const settings = estimate.machines.flatMap((plan) => plan.settings);
  const where = estimate.machines.length > 1 ? " on some or all" : "";
  const lines = {
    Weakens: settings.filter((each) => each.weakens && !brief).map((each) => each.name),
    [`Would change nothing${where}`]: settings
      .filter((each) => each.changes_nothing && each.name !== "default")
      .map((each) => each.name),
    "Left out": estimate.left_out.map(({ machine, setting }) => (setting ? `${setting} on ${machine}` : machine)),
  };
  const shown = Object.entries(lines).filter(([, names]) => names.length > 0);
  if (shown.length === 0) return null;
  return (
    <div>
      {shown.map(([title, names]) => (
        <Text key={title} size="sm">
          <b>{title}:</b> {listBriefly(distinct(names))}
        </Text>
      ))}
    </div>
  );
}

export function PlanDetails({ estimate, open }: { estimate: Estimate; open: boolean }) {
  const { machines } = estimate;
  const [previewing, preview] = useDisclosure();
  const disk = Math.max(...machines.map((plan) => plan.disk_bytes));
  return (
    <>
      <NotApplicablePairs pairs={estimate.not_applicable} />
      <Fold title="Time, precision and method" open={open && machines.length === 1}>
        {machines.map((plan) => (
          <Expected key={plan.machine} plan={plan} named={machines.length > 1} />
        ))}
        {disk >= LITTLE_DISK && <Note>Up to {formatBytes(disk)} of disk for the workloads’ data</Note>}
      </Fold>
      {needsPreview(estimate) && (
        <Anchor component="button" size="sm" ta="left" onClick={preview.open}>
          See what each machine goes through
        </Anchor>
      )}
      <Modal
        opened={previewing}
        onClose={preview.close}
        title="The plan in full"
        size="xl"
        closeButtonProps={{ "aria-label": "Close" }}
      >
        <Preview estimate={estimate} />
      </Modal>
    </>
  );
}

function Expected({ plan, named }: { plan: MachineEstimate; named: boolean }) {
  const { time, precision, method } = plan.summary;
  const detectable = plan.detectable.flatMap(({ workload, cost }) =>
    cost === null ? [] : `${formatPercent(cost)} in ${workload}`,
  );
  return (
    <Stack gap={4}>
      {named && <Text fw={600}>{plan.machine}</Text>}
      <Text size="sm">
        <b>Time:</b> {time}
      </Text>
      <Text size="sm">
        <b>Precision:</b> {precision}
      </Text>
      {detectable.length > 0 && <Note>Four times in five it detects a cost of {detectable.join(", ")}.</Note>}
      <Text size="sm">
        <b>Method:</b> {method}
      </Text>
    </Stack>
  );
}
