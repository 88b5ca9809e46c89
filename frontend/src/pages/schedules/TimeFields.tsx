import { Radio, Select, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { distinct } from "../../collections";
import { Note } from "../../components/layout";
import { type Definition, timesQuery } from "./queries";
import { formatTimeIn, formatZone } from "./words";

export const WEEKLY = "0 2 * * sat";
const TYPING_PAUSE_MS = 400;
// Some browsers list these only under their former names.
const RENAMED_ZONES = ["Asia/Ho_Chi_Minh", "Asia/Kathmandu", "Asia/Kolkata", "Asia/Yangon", "Europe/Kyiv"];

interface Props {
  definition: Definition;
  change: (changed: Partial<Definition>) => void;
}

export function TimeFields({ definition, change }: Props) {
  const { cron = null, on_change } = definition;
  const [setAside, setSetAside] = useState(WEEKLY);
  const onlyOrBoth = cron === null ? "change" : "both";
  function choose(when: string) {
    if (cron) setSetAside(cron);
    change({ cron: when === "change" ? null : (cron ?? setAside), on_change: when !== "times" });
  }
  return (
    <>
      <Radio.Group label="When" value={on_change ? onlyOrBoth : "times"} onChange={choose}>
        <Stack gap={6} mt={6}>
          <Radio value="times" label="At set times" />
          <Radio value="change" label="After a machine’s kernel or microcode changes" />
          <Radio value="both" label="Both" />
        </Stack>
      </Radio.Group>
      {cron !== null && <SetTimes definition={definition} change={change} />}
    </>
  );
}

function SetTimes({ definition, change }: Props) {
  const zone = definition.time_zone;
  const zones = distinct([zone, "UTC", ...Intl.supportedValuesOf("timeZone"), ...RENAMED_ZONES]);
  const [cron] = useDebouncedValue(definition.cron?.trim() ?? "", TYPING_PAUSE_MS);
  const times = useQuery({ ...timesQuery(cron, zone), enabled: cron !== "" });
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput
          label="Cron expression"
          description="Minute, hour, day, month and weekday."
          required
          spellCheck={false}
          value={definition.cron ?? ""}
          error={cron && times.error?.message}
          onChange={(event) => change({ cron: event.currentTarget.value.trimStart() })}
        />
        <Select
          label="Time zone"
          description="It follows daylight saving time."
          searchable

          nothingFoundMessage="No such zone. Try the nearest large city."
          allowDeselect={false}
          limit={50}
          data={zones.map((value) => ({ value, label: formatZone(value) }))}
          value={zone}
          onFocus={(event) => event.currentTarget.select()}
          onChange={(chosen) => change({ time_zone: chosen ?? zone })}
        />
      </SimpleGrid>
      {cron && !times.error && times.data && (
        <div>
          <Note>{times.data.in_words}. Next:</Note>
          {times.data.times.map((time) => (
            <Note key={time}>{formatTimeIn(time, zone)}</Note>
          ))}
        </div>
      )}
    </>
  );
}
