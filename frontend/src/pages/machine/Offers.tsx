import { Badge, Group, SimpleGrid, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { savedSettingsOnQuery } from "../../api/machines";
import { savedSettingsQuery } from "../../api/settings";
import type { Catalogue, MachineDetail } from "../../api/types";
import { Fold } from "../../components/Fold";
import { Note, Section } from "../../components/layout";
import { OwnWorkload } from "../../components/OwnWorkload";
import { Prose } from "../../components/Prose";
import { SettingList } from "../../components/SettingList";
import { Failure } from "../../components/states";
import { count, formatBytes } from "../../format";
import { savedOffers, SETTING_GROUPS, type SettingGroup, settingOffers } from "../../settingOffers";
import { classOf, gapsOf, inClassOrder } from "../../workloadOffers";

interface Offer {
  name: string;
  description?: string;
  unavailable?: string | null;
  marks?: (string | false)[];
  gaps?: string[];
}

export function Offers({ machine, catalogue }: { machine: MachineDetail; catalogue: Catalogue }) {
  const { mechanisms = [], kernels = [], free_disk_bytes: free } = catalogue;
  const preferred = mechanisms.find((each) => each.automatic && !each.unavailable);
  return (
    <>
      <OfferList
        title="Workloads"
        description={free == null ? undefined : `Their folder has ${formatBytes(free)} free.`}
        offers={inClassOrder(catalogue.workloads).map((each) => ({
          ...each,
          marks: [classOf(each), each.custom && "defined on this machine"],
          gaps: each.unavailable ? [] : gapsOf(each),
        }))}
        columns={3}
      >
        <OwnWorkload />
      </OfferList>
      <Fold title="Its settings, kernels and ways of booting">
        <SimpleGrid cols={{ base: 1, sm: 2 }}>
          <OfferList
            title="Mechanisms"
            description="The ways to boot a setting once."
            offers={mechanisms.map((each) => ({
              ...each,
              marks: [
                each === preferred ? "used unless a run names another" : !each.unavailable && "only if a run names it",
                !each.unavailable && each.proof_boots > 0 && `first needs ${count(each.proof_boots, "proof reboot")}`,
              ],
            }))}
          />
          <OfferList
            title="Kernels"
            description="Those that are installed, the newest last."
            offers={kernels.map(({ version, unavailable }) => ({
              name: version,
              unavailable,
              marks: [version === machine.state?.kernel && "running"],
            }))}
          />
        </SimpleGrid>
        <Settings machine={machine} />
      </Fold>
    </>
  );
}

function Settings({ machine }: { machine: MachineDetail }) {
  const saved = useQuery(savedSettingsQuery);
  const resolved = useQuery(savedSettingsOnQuery(machine.id));
  const own = resolved.data ? savedOffers(saved.data ?? [], [{ ...machine, saved: resolved.data }]) : [];
  const offers = [...settingOffers([machine]), ...own];
  const failed = [saved, resolved].find((query) => query.error);
  return (
    <Section title="Settings">
      {offers.length === 0 && <Note>The agent offers none.</Note>}
      {(Object.keys(SETTING_GROUPS) as SettingGroup[]).map((group) => (
        <SettingList key={group} group={group} offers={offers} title={({ name }) => <Name name={name} />} />
      ))}
      {failed && (
        <Failure title="Saved settings are missing" error={failed.error} retry={() => void failed.refetch()} />
      )}
    </Section>
  );
}

function OfferList(props: {
  title: string;
  description?: string;
  offers: Offer[];
  columns?: number;
  children?: ReactNode;
}) {
  const { title, description, offers, columns = 1, children } = props;
  return (
    <Section title={title} description={description}>
      {offers.length === 0 && <Note>The agent offers none.</Note>}
      {children}
      <SimpleGrid cols={{ base: 1, sm: columns }} verticalSpacing="sm">
        {offers.map(({ name, description, unavailable, marks = [], gaps = [] }) => (
          <div key={name}>
            <Group gap="2px 8px">
              <Name name={name} />
              {[unavailable && "unavailable", ...marks].map(
                (mark) =>
                  mark && (
                    <Badge key={mark} color="gray">
                      {mark}
                    </Badge>
                  ),
              )}
            </Group>
            {description && (
              <Text size="xs" c="dimmed" mt={2}>
                <Prose>{description}</Prose>
              </Text>
            )}
            {(unavailable ? [unavailable] : gaps).map((reason) => (
              <Text key={reason} size="xs" mt={2}>
                <Prose>{reason}</Prose>
              </Text>
            ))}
          </div>
        ))}
      </SimpleGrid>
    </Section>
  );
}

function Name({ name }: { name: string }) {
  return (
    <Text size="sm" fw={600} miw={0}>
      {name}
    </Text>
  );
}
