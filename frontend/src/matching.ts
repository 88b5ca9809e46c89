/** Finds typed words in a text, whatever their case and accents. The service does the same in `text_search.py`. */

import type { OptionsFilter } from "@mantine/core";

// Unicode does not split these letters into a plainer one and a mark.
const PLAINER: Record<string, string> = { ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", ß: "ss" };

function folded(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/[^ -~]/g, (letter) => PLAINER[letter] ?? letter);
}

/** Returns a test for whether a text holds every typed word. */
export function holdsWords(typed: string): (text: string) => boolean {
  const words = folded(typed).split(/\s+/);
  return (text) => {
    const plain = folded(text);
    return words.every((word) => plain.includes(word));
  };
}

/** The `filter` for Mantine's searchable fields. A group counts as one towards the limit. */
export const matchingOptions: OptionsFilter = ({ options, search, limit }) => {
  const matches = holdsWords(search);
  const kept = options.flatMap<(typeof options)[number]>((each) => {
    if ("items" in each) return { ...each, items: each.items.filter(({ label }) => matches(label)) };
    return matches(each.label) ? each : [];
  });
  return kept.slice(0, limit);
};
