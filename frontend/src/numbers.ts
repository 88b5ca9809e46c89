/** Reads the numbers that people type, and says in a field's own words what is wrong with one. */

/** A number as a form holds it. It stays text while it is empty, half typed or not in its shortest form. */
export type Typed = number | string;

export interface NumberRule {
  /** What a message calls the field, such as "precision". */
  noun: string;
  least: number;
  most: number;
  /** What follows a number in a message, such as "%" or " minutes". */
  unit?: string;
  whole?: boolean;
}

const PLAIN = /^[+-]?(\d+\.?\d*|\.\d+)$/;
const GROUPED = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
const WITH_COMMA = /^[+-]?[\d.]*,[\d.,]*$/;
const GROUPED_BY_POINTS = /^[1-9]\d{0,2}(\.\d{3})+$/;

/** Gives the value or the problem. An empty field has neither. Commas may group thousands, as in 1,000. */
export function readNumber(typed: Typed | undefined, rule: NumberRule): { value?: number; problem?: string } {
  const { noun, least, most, unit = "", whole } = rule;
  const text = String(typed ?? "").trim();
  if (text === "") return {};
  const bare = unit && text.endsWith(unit.trim()) ? text.slice(0, -unit.trim().length).trim() : text;
  const digits = GROUPED.test(bare) ? bare.replaceAll(",", "") : bare;
  if (WITH_COMMA.test(digits) && !whole)
    return { problem: `The comma in ${bare} is unclear. Write decimals with a point, as in 1.5.` };
  if (whole && GROUPED_BY_POINTS.test(digits))
    return { problem: `The point in ${bare} is unclear. Write thousands as 1000 or 1,000.` };
  const value = PLAIN.test(digits) ? Number(digits) : NaN;
  if (value >= least && value <= most && (!whole || Number.isInteger(value))) return { value };
  const [from, to] = [least, most].map((bound) => bound.toLocaleString("en"));
  return { problem: `The ${noun} must be a ${whole ? "whole " : ""}number from ${from} to ${to}${unit}.` };
}

/** Turns a field's text into a number if no keystroke is lost that way, so that the address shows it unquoted. */
export function asTyped(text: string): Typed {
  return PLAIN.test(text) && String(Number(text)) === text ? Number(text) : text;
}
