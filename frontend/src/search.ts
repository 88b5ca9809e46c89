/** Functions that read values from the address's query string. Bad input gives `undefined`, meaning the default. */

export type Search = Record<string, unknown>;

/** Reads a value as text. The router parses `?baseline=1` as a number, but "1" may be a name. */
export function text(value: unknown): string | undefined {
  return ["string", "number", "boolean"].includes(typeof value) ? String(value) : undefined;
}

export function texts(value: unknown): string[] | undefined {
  return value === undefined ? undefined : [value].flat().flatMap((each) => text(each) ?? []);
}

export function flag(value: unknown): true | undefined {
  return value === true || undefined;
}

export function positiveInteger(value: unknown): number | undefined {
  return typeof value === "number" && Number.isInteger(value) && value > 0 ? value : undefined;
}

export function oneOf<Choice extends string>(choices: readonly Choice[], value: unknown): Choice | undefined {
  return choices.find((choice) => choice === value);
}
