import { NativeSelect, SimpleGrid, TagsInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { type Amount, amountAsRequested, amountOf } from "../../amounts";
import { machineQuery, machineSearchQuery } from "../../api/machines";
import { savedSettingsQuery } from "../../api/settings";
import { suitesQuery } from "../../api/suites";
import type { NewRun } from "../../api/types";
import { distinct } from "../../collections";
import { AmountFields } from "../../components/AmountFields";
import { InterleaveField } from "../../components/InterleaveField";
import { Failure } from "../../components/states";
import { MachineFields } from "./MachineFields";
import { OtherOptions } from "./OtherOptions";

export function RunFields({ run, change }: { run: NewRun; change: (changed: Partial<NewRun>) => void }) {
  const [suites, saved] = [useQuery(suitesQuery), useQuery(savedSettingsQuery)];
  // The suggested settings come from one of the chosen machines. `Outlook` checks the choice against all of them.
  const which = run.machines.length > 0 ? { name: run.machines.slice(0, 1) } : { label: run.labels };
  const machines = useQuery(machineSearchQuery({ among: "agents", ...which, limit: 1 }));
  const sample = run.machines.length + run.labels.length > 0 ? machines.data?.machines[0] : undefined;
  const catalogue = useQuery({ ...machineQuery(sample?.id ?? 0), enabled: !!sample }).data?.catalogue;
  const settings = [...(catalogue?.settings.filter((each) => !each.unavailable) ?? []), ...(saved.data ?? [])];
  const suiteNames = distinct([...(suites.data ?? []).map(({ name }) => name), ...(run.suite ? [run.suite] : [])]);
  const [amount, setAmount] = useState(() => amountOf(run));
  function changeAmount(changes: Amount) {
    setAmount({ ...amount, ...changes });
    change(amountAsRequested({ ...amount, ...changes }));
  }
  const error = machines.error ?? suites.error;
  return (
    <>
      {error && <Failure error={error} />}
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <MachineFields chosen={run} change={change} />
        <NativeSelect
          label="Suite"
          required={run.workloads.length === 0}
          data={[{ value: "", label: "none" }, ...suiteNames]}
          value={run.suite ?? ""}
          onChange={(event) => change({ suite: event.currentTarget.value || null })}
        />
      </SimpleGrid>
      <TagsInput
        label="Settings"

        description={`The baseline is ${run.baseline ?? "the first"}. If you choose none, it measures every setting that leaves the machine alone.`}
        data={distinct(settings.map(({ name }) => name))}
        value={run.settings}
        onChange={(chosen) => {
          const dropped = run.settings.filter((each) => !chosen.includes(each));
          change({ settings: chosen, baseline: dropped.includes(run.baseline ?? "") ? null : run.baseline });
        }}
      />
      {!run.find_costs && <AmountFields amount={amount} change={changeAmount} />}
      <InterleaveField checked={run.interleave} change={(interleave) => change({ interleave })} />
      <OtherOptions run={run} change={change} />
    </>
  );
}
