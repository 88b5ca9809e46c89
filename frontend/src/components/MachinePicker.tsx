/** Fields that choose machines by a search on the service, so that they work as well with 10,000 as with ten. */

import { MultiSelect, type MultiSelectProps, NativeSelect, Select } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { type MachineSearch, machineSearchQuery } from "../api/machines";
import { distinct } from "../collections";

const TYPING_MS = 200;
const MOST_OFFERED = 50;
const LONGEST_SEARCH = 200;
// A field may be too narrow for a name.
const LIST_PIXELS = 240;

type Look = Pick<MultiSelectProps, "label" | "description" | "size" | "flex" | "w">;

/** Searches as the user types. Returns the first names that match, whether those are all, and a field’s properties. */
function useSearching(among: MachineSearch, typed: string) {
  const [q] = useDebouncedValue(typed.trim(), TYPING_MS);
  const { data, error, isPending } = useQuery(machineSearchQuery({ ...among, q, limit: MOST_OFFERED }));
  const [names, total] = [data?.names ?? [], data?.total ?? 0];
  const more = `${(total - names.length).toLocaleString("en")} more. Type to narrow them down.`;
  return {
    names,
    isComplete: !error && total === names.length,
    field: {
      searchable: true,
      maxLength: LONGEST_SEARCH,
      error: error && "The machines could not be searched.",
      nothingFoundMessage: isPending ? "Searching…" : "No machine matches.",
      // The service has filtered them already. No machine's name is empty.
      data: [...names, ...(total > names.length ? [{ value: "", label: more, disabled: true }] : [])],
      filter: ({ options }) => options,
    } satisfies MultiSelectProps,
  };
}

type One = Look & { among: MachineSearch; value: string; onChange: (name: string) => void };

/** Chooses one machine. With `none`, that word stands for no machine, which is the empty name. */
export function MachinePicker({ among, value, onChange, none, ...look }: One & { none?: string }) {
  // This is undefined while the field only shows the chosen machine.
  const [typed, setTyped] = useState<string>();
  const { names, field } = useSearching(among, typed ?? "");
  // A few machines get a plain list. The empty search decides that, so that typing does not change the field.
  if (useSearching(among, "").isComplete) {
    return (
      <NativeSelect
        {...look}
        data={[...(none ? [{ value: "", label: none }] : []), ...distinct([...names, value]).filter(Boolean)]}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      />
    );
  }
  return (
    <Select
      {...look}
      {...field}
      placeholder={value || none}
      value={value || null}
      searchValue={typed ?? value}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onFocus={(event) => event.currentTarget.select()}
      onDropdownClose={() => setTyped(undefined)}
      comboboxProps={{ width: LIST_PIXELS, position: "bottom-start" }}
      allowDeselect={false}
      clearable={Boolean(none)}
      clearButtonProps={{ "aria-label": "Choose no machine" }}
      onChange={(name) => onChange(name ?? "")}
    />
  );
}

type Several = Look & { among: MachineSearch; value: string[]; onChange: (names: string[]) => void };

/** Chooses any number of machines. */
export function MachinesPicker({ among, ...props }: Several) {
  const [typed, setTyped] = useState("");
  return <MultiSelect {...props} {...useSearching(among, typed).field} searchValue={typed} onSearchChange={setTyped} />;
}
