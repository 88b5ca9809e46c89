import { expect, test } from "vitest";

import { holdsWords } from "./matching";

test.each([
  ["übersicht", "Übersicht", true],
  ["São Paulo", "America/Sao_Paulo", true],
  ["new york", "America/New_York", true],
  ["lodz GROSSE", "große-Łódź.log", true],
  [" ", "anything", true],
  ["new york", "America/North_Dakota/New_Salem", false],
])("whether %s finds %s is %s", (typed, text, found) => {
  expect(holdsWords(typed)(text)).toBe(found);
});
