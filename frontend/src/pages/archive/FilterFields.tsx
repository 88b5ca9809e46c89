import { Checkbox, Group, NativeSelect, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useEffect, useRef } from "react";

import { facetsQuery } from "../../api/runs";
import { distinct } from "../../collections";
import { Failure } from "../../components/states";
import { type Facet, FACETS, type Filters } from "./filters";

const TYPING_MS = 300;

export function FilterFields({ filters }: { filters: Filters }) {
  const navigate = useNavigate({ from: "/runs" });
  const facets = useQuery(facetsQuery);
  const change = (changes: Filters) =>
    void navigate({ search: (before) => ({ ...before, ...changes, page: undefined }), resetScroll: false });
  const typed = (name: "q" | "since" | "until") => ({
    value: filters[name] ?? "",
    settle: (value: string) => change({ [name]: value || undefined }),
  });
  return (
    <Group gap="xs" align="flex-end" role="search">
      <TypedField label="Search" type="search" flex="1 1 14rem" {...typed("q")} />
      {(Object.keys(FACETS) as Facet[]).map((name) => (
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
      ))}
      <TypedField label="Measured since" type="date" {...typed("since")} />
      <TypedField label="Measured until" type="date" {...typed("until")} />
      <Checkbox
        mb={5}
        label="Only live runs"
        checked={Boolean(filters.live)}
        onChange={(event) => change({ live: event.currentTarget.checked || undefined })}
      />
      {facets.error && <Failure title="The filters are incomplete" error={facets.error} />}
    </Group>
  );
}

/** Shows a text filter that calls `settle` once typing pauses. It also follows changes to `value`, as after Back. */
function TypedField({
  value,
  settle,
  ...field
}: {
  label: string;
  type: string;
  flex?: string;
  value: string;
  settle: (value: string) => void;
}) {
  const input = useRef<HTMLInputElement>(null);
  const settleSoon = useDebouncedCallback(settle, TYPING_MS);
  useEffect(() => {
    if (input.current && !settleSoon.isPending() && input.current.value !== value) input.current.value = value;
  }, [value, settleSoon]);
  return (
    <TextInput
      ref={input}
      size="xs"
      {...field}
      defaultValue={value}
      onChange={(event) => settleSoon(event.currentTarget.value)}
    />
  );
}
