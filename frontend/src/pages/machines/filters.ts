import { type InventoryQuery, type Use, USES } from "../../api/inventory";
import { oneOf, positiveInteger, type Search, text } from "../../search";

type Standing = NonNullable<InventoryQuery["show"]>;

export const STANDINGS: Record<Standing, string> = {
  violates: "violating their use",
  covers: "covering their use",
  "mitigations-off": "with mitigations off",
  exposed: "exposed",
  undeclared: "with no declared use",
  stale: "with a stale state",
  "no-state": "with no known state",
};

export interface Filters {
  name?: string;
  label?: string;
  use?: Use;
  show?: Standing;
  vulnerability?: string;
  twins?: string;
  page?: number;
}

const LAST_PAGE = 1_000_000;

export function readMachineFilters(search: Search): Filters {
  const filled = (value: unknown) => (text(value)?.trim() ? text(value) : undefined);
  const page = positiveInteger(search.page);
  return {
    name: filled(search.name),
    label: filled(search.label),
    use: oneOf(Object.keys(USES) as Use[], search.use),
    show: oneOf(Object.keys(STANDINGS) as Standing[], search.show),
    vulnerability: filled(search.vulnerability),
    twins: filled(search.twins),
    page: page && Math.min(page, LAST_PAGE),
  };
}

export function csvAddress(filters: Omit<Filters, "page">): string {
  const given = Object.entries(filters).filter(([, value]) => value);
  return `/api/v1/inventory/csv?${new URLSearchParams(given).toString()}`;
}
