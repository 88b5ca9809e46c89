import { expect, test } from "vitest";

import { MINUTES, PRECISION, ROUNDS } from "./amounts";
import { asTyped, readNumber } from "./numbers";

test.each([
  ["1.5", MINUTES, 1.5],
  ["1,000", MINUTES, 1000],
  ["1,000.5", MINUTES, 1000.5],
  [" 2 %", PRECISION, 2],
  ["", ROUNDS, undefined],
])("%j is read", (typed, rule, value) => {
  expect(readNumber(typed, rule)).toEqual({ value });
});

test.each([
  ["1,5", MINUTES, "The comma in 1,5 is unclear. Write decimals with a point, as in 1.5."],
  ["0,500", MINUTES, "The comma in 0,500 is unclear. Write decimals with a point, as in 1.5."],
  ["1.000", ROUNDS, "The point in 1.000 is unclear. Write thousands as 1000 or 1,000."],
  ["1.5", ROUNDS, "The number of rounds must be a whole number from 1 to 200."],
  ["0x10", ROUNDS, "The number of rounds must be a whole number from 1 to 200."],
  ["60", PRECISION, "The precision must be a number from 0.1 to 50%."],
])("%j is refused with its cause", (typed, rule, problem) => {
  expect(readNumber(typed, rule)).toEqual({ problem });
});

test("no keystroke is lost on the way to a number", () => {
  expect(["1", "1.", "1.0", "1.05", ""].map(asTyped)).toEqual([1, "1.", "1.0", 1.05, ""]);
});
