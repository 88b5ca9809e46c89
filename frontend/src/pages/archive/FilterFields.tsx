import { Checkbox, Group, NativeSelect, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";

import { facetsQuery } from "../../api/runs";
import { distinct } from "../../collections";
import { MachinePicker } from "../../components/MachinePicker";
import { Failure } from "../../components/states";
import { TypedField } from "../../components/TypedField";
import { type Facet, FACETS, type Filters } from "./filters";

const SHOWN: Facet[] = ["cpu", "workload"];
const FOLDED = (Object.keys(FACETS) as Facet[]).filter((name) => name !== "machine" && !SHOWN.includes(name));

export function FilterFields({ filters }: { filters: Filters }) {
  const navigate = useNavigate({ from: "/runs" });
  const facets = useQuery(facetsQuery);
  const change = (changes: Filters) =>
    void navigate({ search: (before) => ({ ...before, ...changes, page: undefined }), resetScroll: false });
  const typed = (name: "q" | "since" | "until") => ({
    value: filters[name] ?? "",
    settle: (value: string) => change({ [name]: value || undefined }),
  });
  const facetField = (name: Facet) => (
    <NativeSelect
      key={name}
      size="xs"
      flex="1 1 6rem"
      label={FACETS[name]}
      data={[
        { value: "", label: "any" },
        ...distinct([...(facets.data?.[name] ?? []), filters[name] ?? ""]).filter(Boolean),
      ]}
      value={filters[name] ?? ""}
      onChange={(event) => change({ [name]: event.currentTarget.value || undefined })}
    />
  );
  const inUse = [...FOLDED, ...(["since", "until", "live"] as const)].filter((name) => filters[name]).length;
  const [unfolded, setUnfolded] = useState(inUse > 0);
  return (
    <Stack gap="xs" role="search">
      <Group gap="xs">
        <TypedField
          label="Search"
          type="search"
          placeholder="Name, machine, CPU, tag…"
          flex="3 1 16rem"
          {...typed("q")}
        />
        <MachinePicker
          size="xs"
          flex="1 1 6rem"
          label={FACETS.machine}
          among={{ among: "runs" }}
          none="any"
          value={filters.machine ?? ""}
          onChange={(machine) => change({ machine: machine || undefined })}
        />
        {SHOWN.map(facetField)}
      </Group>
      <details open={unfolded} onToggle={(event) => setUnfolded(event.currentTarget.open)}>
        <summary>More filters{inUse > 0 && ` (${inUse} in use)`}</summary>
        <Group gap="xs" align="flex-end" mt="xs">
          {FOLDED.map(facetField)}
          <TypedField label="Measured since" type="date" {...typed("since")} />
          <TypedField label="Measured until" type="date" {...typed("until")} />
          <Checkbox
            mb={5}
            label="Only live runs"
            checked={Boolean(filters.live)}
            onChange={(event) => change({ live: event.currentTarget.checked || undefined })}
          />
        </Group>
      </details>
      {facets.error && <Failure title="The filters are incomplete" error={facets.error} />}
    </Stack>
  );
}
