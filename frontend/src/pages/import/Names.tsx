import { SimpleGrid } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { machineSearchQuery } from "../../api/machines";
import type { Report } from "../../api/types";
import { distinct } from "../../collections";
import { Section } from "../../components/layout";
import { MAX_NAME_LENGTH } from "./limits";
import { NameInput } from "./NameInput";
import { SettledInput } from "./SettledInput";
import type { Editing } from "./useDraft";

const MOST_AT_HAND = 100;

/** Lets the user name the run and, unless the files do so, the machine. */
export function Names({ report, choices, change }: Editing & { report: Report }) {
  const machine = choices.machine ?? report.machine;
  const [typed, setTyped] = useState("");
  const first = useQuery(machineSearchQuery({ limit: MOST_AT_HAND })).data;
  // A large fleet is searched as the user types.
  const isPartial = Boolean(first && first.total > first.names.length);
  const alike = useQuery({ ...machineSearchQuery({ q: typed }), enabled: isPartial }).data;
  const same = useQuery({ ...machineSearchQuery({ q: machine ?? "", limit: 1 }), enabled: isPartial }).data;
  const machines = distinct([first, alike, same].flatMap((found) => found?.names ?? []));
  const isKnown = machine && machines.includes(machine);
  return (
    <Section title="Names" description={report.credit && `Measured by ${report.credit}`}>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        {machine && (
          <NameInput
            label="Machine"
            description={
              isKnown ? "The results join this machine’s history." : "Pick a known machine, or name a new one."
            }
            inputWrapperOrder={["label", "input", "description"]}
            placeholder={report.machine ?? undefined}
            names={machines}
            onChange={setTyped}
            value={choices.machine ?? (report.machine_source === "generated" ? "" : machine)}
            onSettle={(name) => change({ machine: name || null })}
          />
        )}
        <SettledInput
          label="Run name"
          maxLength={MAX_NAME_LENGTH}
          placeholder={report.name}
          keepsAnswer
          value={choices.name ?? (report.manifest ? report.name : "")}
          onSettle={(name) => change({ name: name || null })}
        />
      </SimpleGrid>
    </Section>
  );
}
