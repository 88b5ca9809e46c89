import type { Choice } from "../../api/types";
import type { Choices } from "../../api/views";

/** What the address holds after one choice changes: all that is on show, but for what that choice resets. */
export function afterChoosing(offered: Choice[], changed: Choice, value: string) {
  const isReset = (name: string) =>
    changed.resets.some((each) => (each.endsWith(".") ? name.startsWith(each) : name === each));
  return asSearch([...offered.filter(({ name }) => !isReset(name)), { name: changed.name, value }]);
}

/** The choices on show that the address leaves out. Their defaults follow the newest results. */
export function unpinned(asked: Choices, offered: Choice[]): Choice[] {
  return offered.filter(({ name }) => !(name in asked));
}

export function asSearch(pairs: Pick<Choice, "name" | "value">[]) {
  // The router would put "100" in quotes.
  return Object.fromEntries(
    pairs.map(({ name, value }) => [name, /^(0|[1-9]\d{0,14})$/.test(value) ? Number(value) : value]),
  );
}
