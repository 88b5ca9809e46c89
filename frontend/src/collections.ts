export function distinct<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** Groups items by key. The groups are in order of first appearance, and none is empty. */
export function groupBy<Item>(items: Iterable<Item>, key: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return [...groups.values()];
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

/** Moves the items whose state is "running" to the front, and otherwise keeps the order. */
export function runningFirst<Item extends { state: string }>(items: Item[]): Item[] {
  return [...items.filter(({ state }) => state === "running"), ...items.filter(({ state }) => state !== "running")];
}
