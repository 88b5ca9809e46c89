import { Badge, Box, Group, Paper, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";

import { count, listBriefly } from "../format";
import {
  COMMON_BOOT_SETTINGS,
  HARMLESS,
  SETTING_GROUPS,
  type SettingGroup,
  type SettingOffer,
  sharedRefusals,
} from "../settingOffers";
import { WeakensBadge } from "./badges";
import { Fold } from "./Fold";
import { Note } from "./layout";
import { OptIn } from "./OptIn";
import { Prose } from "./Prose";

const USUAL = [...HARMLESS, ...COMMON_BOOT_SETTINGS];

interface Props {
  group: SettingGroup;
  /** The settings on offer. Those that belong to another group are ignored. */
  offers: SettingOffer[];
  /** The names of the chosen settings. The folded part starts open if it holds one of them. */
  chosen?: string[];
  /** Renders a setting's name, for example as a checkbox. */
  title: (offer: SettingOffer) => ReactNode;
  indent?: number;
  children?: ReactNode;
}

/**
 * Lists one group of settings, with the rare and the unavailable ones folded away. If several are unavailable for the
 * same reason, that reason is shown once.
 */
export function SettingList({ group, chosen = [], title, indent = 0, children, ...props }: Props) {
  const offers = props.offers.filter((offer) => offer.group === group);
  const shared = sharedRefusals(offers);
  const canBoot = props.offers.some((offer) => offer.group === "boot" && offer.available);
  // On a machine that cannot reboot, the settings of the workload are all that there is, so none of them is rare.
  const isRare = (name: string) => (group === "boot" || (group === "workload" && canBoot)) && !USUAL.includes(name);
  const isFolded = ({ name, available }: SettingOffer) => !available || isRare(name);
  const folded = offers.filter(isFolded);
  if (offers.length === 0 && !children) return null;

  // A reason that concerns only folded settings is folded with them, unless it is why the usual ones are missing.
  const isProminent = ({ names }: (typeof shared)[number]) =>
    names.some((name) => COMMON_BOOT_SETTINGS.includes(name) || !folded.some((offer) => offer.name === name));
  const refusals = (some: typeof shared) =>
    some.map(({ refusal, names }) => (
      <SharedRefusal key={refusal} refusal={refusal} names={names.length < offers.length ? names : undefined} />
    ));
  const list = (some: SettingOffer[]) => (
    <SimpleGrid cols={{ base: 1, sm: 2 }} verticalSpacing="sm">
      {some.map((offer) => (
        <Box key={offer.name} miw={0}>
          <Group gap="2px 8px">
            {title(offer)}
            <Marks offer={offer} />
          </Group>
          <Details offer={offer} alreadyShown={shared.map(({ refusal }) => refusal)} indent={indent} />
        </Box>
      ))}
    </SimpleGrid>
  );
  return (
    <Stack gap="xs" role="group" aria-label={SETTING_GROUPS[group].title} className="ruled">
      <Group gap="0 10px" align="baseline">
        <Title order={3}>{SETTING_GROUPS[group].title}</Title>
        <Note>{SETTING_GROUPS[group].description}</Note>
      </Group>
      {refusals(shared.filter(isProminent))}
      {folded.length < offers.length && list(offers.filter((offer) => !isFolded(offer)))}
      {folded.length > 0 && (
        <Fold
          title={count(folded.length, folded.some((offer) => offer.available) ? "more setting" : "unavailable setting")}
          open={folded.some(({ name }) => chosen.includes(name))}
        >
          {refusals(shared.filter((each) => !isProminent(each)))}
          {list(folded)}
        </Fold>
      )}
      {children}
    </Stack>
  );
}

function Marks({ offer }: { offer: SettingOffer }) {
  if (!offer.available) return <Badge color="gray">unavailable</Badge>;
  return (
    <>
      {offer.weakens && <WeakensBadge />}
      {offer.changesNothing && <Badge color="gray">would change nothing</Badge>}
    </>
  );
}

function Details({ offer, alreadyShown, indent }: { offer: SettingOffer; alreadyShown: string[]; indent: number }) {
  const remarks = [offer.changesNothing, ...offer.refusals.filter((refusal) => !alreadyShown.includes(refusal))];
  return (
    <Box pl={indent} mt={2}>
      <Text size="xs" c="dimmed">
        <Prose>{offer.description}</Prose>
      </Text>
      {remarks.map(
        (remark) =>
          remark && (
            <Text key={remark} size="xs">
              <Prose>{remark}</Prose>
            </Text>
          ),
      )}
    </Box>
  );
}

function SharedRefusal({ refusal, names }: { refusal: string; names?: string[] }) {
  return (
    <Paper p="xs" bg="var(--page-background)">
      <Text size="sm">
        {names && <b>{listBriefly(names)}: </b>}
        <Prose>{refusal}</Prose>
      </Text>
      {/`allow_(reboot|weakening) /.test(refusal) && (
        <Fold title="How to opt in">
          <OptIn />
        </Fold>
      )}
    </Paper>
  );
}
