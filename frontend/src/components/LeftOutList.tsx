import { Text } from "@mantine/core";

import type { LeftOut } from "../api/types";
import { distinct, groupBy } from "../collections";
import { listBriefly } from "../format";
import { Prose } from "./Prose";

/** Lists the machines and settings that were asked for but cannot be run, grouped by reason. */
export function LeftOutList({ leftOut }: { leftOut: LeftOut[] }) {
  const perMachine = groupBy(leftOut, ({ machine, reason }) => JSON.stringify([machine, reason])).map((group) => ({
    ...group[0],
    settings: listBriefly(distinct(group.flatMap((each) => each.setting ?? [])), 8),
  }));
  return groupBy(perMachine, ({ settings, reason }) => JSON.stringify([settings, reason])).map((group, index) => {
    const [{ settings, reason }] = group;
    const machines = listBriefly(
      group.map((each) => each.machine),
      8,
    );
    return (
      <Text key={index} size="sm">
        <b>Left out: {settings ? `${settings} on ${machines}` : machines}.</b> <Prose>{reason}</Prose>
      </Text>
    );
  });
}
