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

export function lowest<Item>(items: Item[], measure: (item: Item) => number): Item | undefined {
  return items.toSorted((a, b) => measure(a) - measure(b))[0];
}
