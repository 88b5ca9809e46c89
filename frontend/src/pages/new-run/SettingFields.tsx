import { Checkbox, Group, NativeSelect } from "@mantine/core";

import type { BriefMachine, Estimate, NewRun } from "../../api/types";
import { distinct } from "../../collections";
import { Fold } from "../../components/Fold";
import { CHECKBOX_INDENT, Section } from "../../components/layout";
import { SettingList } from "../../components/SettingList";
import { listBriefly } from "../../format";
import type { SettingGroup, SettingOffer } from "../../settingOffers";
import { tickedSettings, afterTicking } from "./choices";
import { type Editing, SIDES } from "./draft";
import { MatrixFields } from "./MatrixFields";
import type { Offers } from "./offers";
import { chosenSides } from "./request";
import { DefineSetting, DeleteSetting } from "./SavedSettings";

const SIDE_NAMES = { guest: "Guest only", host: "Host only", both: "Both" };

type Props = Editing & { offers: Offers; hosts: BriefMachine[]; request: NewRun; estimate?: Estimate };

export function SettingFields(props: Props) {
  const { offers, hosts, draft, change } = props;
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
  const isTicked = (group: SettingGroup) =>
    offers.settings.some((each) => each.group === group && ticked.includes(each.name));
  return (
    <Section title="Settings">
      {hosts.length > 0 && <SideFields hosts={hosts.map(({ name }) => name)} draft={draft} change={change} />}
      <SettingList group="workload" {...list} />
      <SettingList group="boot" {...list} />
      <div className="ruled">
        <Fold
          title="Runtime knobs, saved settings and matrices"
          open={isTicked("runtime") || isTicked("saved") || Boolean(draft.factors)}
        >
          <SettingList group="runtime" {...list} />
          <SettingList group="saved" {...list}>
            <DefineSetting kernels={offers.kernels} />
          </SettingList>
          <MatrixFields offers={offers} hasHost={hosts.length > 0} draft={draft} change={change} />
        </Fold>
      </div>
      {draft.combined?.map((name) => (
        <Checkbox
          key={name}
          label={name}
          description="From the run that you are repeating."
          checked
          onChange={() => change({ combined: draft.combined?.filter((each) => each !== name) })}
        />
      ))}
      <BaselineField {...props} />
    </Section>
  );
}

function BaselineField({ request, estimate, change }: Props) {
  const crossed = request.factors.length > 0 ? (estimate?.machines ?? []).flatMap((plan) => plan.settings) : [];
  const baselines = distinct([...request.settings, ...crossed.map(({ name }) => name), request.baseline ?? []].flat());
  return (
    <NativeSelect
      label="Baseline"
      description="What the others are compared with."
      maw={320}
      data={baselines}
      value={request.baseline ?? baselines[0] ?? ""}
      disabled={baselines.length === 0}
      onChange={(event) => change({ baseline: event.currentTarget.value })}
    />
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
