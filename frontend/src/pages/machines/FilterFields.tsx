import { Group, NativeSelect } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";

import { type Inventory, USES } from "../../api/inventory";
import { TypedField } from "../../components/TypedField";
import { type Filters, STANDINGS } from "./filters";

export function FilterFields({ filters, inventory }: { filters: Filters; inventory: Inventory }) {
  const navigate = useNavigate({ from: "/machines" });
  const change = (changes: Filters) =>
    void navigate({ search: (before) => ({ ...before, ...changes, page: undefined }), resetScroll: false });

  function field(name: "show" | "label" | "use" | "vulnerability", label: string, options: [string, string][]) {
    const chosen = filters[name] ?? "";
    const data = [["", "any"] as const, ...options].map(([value, label]) => ({ value, label }));
    return (
      <NativeSelect
        size="xs"
        flex="1 1 8rem"
        label={label}
        data={data.some(({ value }) => value === chosen) ? data : [...data, chosen]}
        value={chosen}
        onChange={(event) => change({ [name]: event.currentTarget.value || undefined })}
      />
    );
  }

  return (
    <Group gap="xs" role="search">
      <TypedField
        label="Name"
        type="search"
        flex="1 1 8rem"
        value={filters.name ?? ""}
        settle={(name) => change({ name: name || undefined })}
      />
      {field("show", "Machines", Object.entries(STANDINGS))}
      {field(
        "label",
        "Label",
        inventory.labels.map(({ label }) => [label, label]),
      )}
      {field(
        "use",
        "Use",
        Object.keys(USES).map((use) => [use, use]),
      )}
      {field(
        "vulnerability",
        "Open to",
        inventory.vulnerabilities.map(({ name, title }) => [name, title]),
      )}
    </Group>
  );
}
