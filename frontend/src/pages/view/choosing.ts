import type { Choice } from "../../api/types";
import type { Choices } from "../../api/views";

/**
 * Returns the address's query after one choice changes. It keeps the other choices, except those that this one resets.
 * A reset that ends in a dot covers every name with that prefix.
 */
export function afterChoosing(offered: Choice[], changed: Choice, value: string) {
  const isReset = (name: string) =>
    changed.resets.some((each) => (each.endsWith(".") ? name.startsWith(each) : name === each));
  return asSearch([...offered.filter(({ name }) => !isReset(name)), { name: changed.name, value }]);
}

/** Lists the choices that the address does not name. They have default values, which change with newer results. */
export function unpinned(asked: Choices, offered: Choice[]): Choice[] {
  return offered.filter(({ name }) => !(name in asked));
}

export function asSearch(pairs: Pick<Choice, "name" | "value">[]) {
  // Whole numbers are passed as numbers, because the router would put the text "100" in quotes in the address.
  return Object.fromEntries(
    pairs.map(({ name, value }) => [name, /^(0|[1-9]\d{0,14})$/.test(value) ? Number(value) : value]),
  );
}
