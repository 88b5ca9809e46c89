import { Checkbox, Group } from "@mantine/core";

import { CHECKBOX_INDENT, Section } from "../../components/layout";
import { SettingList } from "../../components/SettingList";
import { listBriefly } from "../../format";
import type { SettingOffer } from "../../settingOffers";
import { tickedSettings, afterTicking } from "./choices";
import { type Editing, SIDES } from "./draft";
import { MatrixFields } from "./MatrixFields";
import type { Offers } from "./offers";
import { chosenSides } from "./request";
import { DefineSetting, DeleteSetting } from "./SavedSettings";

const SIDE_NAMES = { guest: "Guest only", host: "Host only", both: "Both" };

export function SettingFields({ offers, hosts, draft, change }: Editing & { offers: Offers; hosts: string[] }) {
  const ticked = tickedSettings(draft, offers.settings);

  function checkbox({ name, available, group }: SettingOffer) {
    const checked = ticked.includes(name);
    const toggled = () =>
      checked ? { settings: ticked.filter((each) => each !== name) } : afterTicking(name, draft, offers.settings);
    return (
      <>
        {/* One that became unavailable after it was ticked can still be unticked. */}
        <Checkbox label={name} checked={checked} disabled={!available && !checked} onChange={() => change(toggled())} />
        {group === "saved" && <DeleteSetting name={name} />}
      </>
    );
  }

  const list = { offers: offers.settings, chosen: ticked, title: checkbox, indent: CHECKBOX_INDENT };
  return (
    <Section title="Settings" description="Each is compared with the baseline.">
      {hosts.length > 0 && <SideFields hosts={hosts} draft={draft} change={change} />}
      <SettingList group="workload" {...list} />
      <SettingList group="runtime" {...list} />
      <SettingList group="boot" {...list} />
      <SettingList group="saved" {...list}>
        <DefineSetting kernels={offers.kernels} />
      </SettingList>
      {draft.combined?.map((name) => (
        <Checkbox
          key={name}
          label={name}
          description="From the run that you are repeating."
          checked
          onChange={() => change({ combined: draft.combined?.filter((each) => each !== name) })}
        />
      ))}
      <MatrixFields offers={offers} hasHost={hosts.length > 0} draft={draft} change={change} />
    </Section>
  );
}

function SideFields({ hosts, draft, change }: Editing & { hosts: string[] }) {
  return (
    <Checkbox.Group
      label="Where to switch"
      description={`A guest’s host (${listBriefly(hosts)}) can be switched too. Each knob and boot setting that you tick is measured once for each choice.`}
      value={chosenSides(draft, true)}
      onChange={(chosen) => change({ sides: SIDES.filter((side) => chosen.includes(side)) })}
    >
      <Group mt="xs">
        {SIDES.map((side) => (
          <Checkbox key={side} value={side} label={SIDE_NAMES[side]} />
        ))}
      </Group>
    </Checkbox.Group>
  );
}
