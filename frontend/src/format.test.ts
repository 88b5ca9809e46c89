import { afterEach, expect, test, vi } from "vitest";

import { formatDate, formatDuration, formatRatio, formatValue, listBriefly } from "./format";

test.each([
  [0.8914, "89.1%"],
  [1.25, "125.0%"],
  [12.5, "1250.0%"],
  [123.4, "12300%"],
  [0.00042, "0.042%"],
  [0.000042, "0.0042%"],
  [1234, "123000%"],
])("the ratio %f is never rounded to nothing, nor clamped", (ratio, text) => {
  expect(formatRatio(ratio)).toBe(text);
});

test.each([
  [4.4, "4 s"],
  [170, "3 min"],
  [7190, "2 h"],
  [9000, "2 h 30 min"],
  [400_000, "5 days"],
])("%f seconds read as %s", (seconds, text) => {
  expect(formatDuration(seconds)).toBe(text);
});

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["2020-04-02T01:30:00Z", "America/New_York", "2020-04-01"],
  ["2020-05-02T23:30:00Z", "Asia/Tokyo", "2020-05-03"],
  ["2020-06-02T00:00:00Z", "America/New_York", "2020-06-02"],
])("%s is in %s on %s, since only a date without a time keeps its day", (time, zone, day) => {
  vi.stubEnv("TZ", zone);
  expect(formatDate(time)).toBe(day);
});

test("a value carries its unit", () => {
  expect([formatValue(29145.2, "1/s"), formatValue(0.123456, "ms"), formatValue(3)]).toEqual([
    "29,150/s",
    "0.1235 ms",
    "3",
  ]);
});

test("a long list is cut, but never to hide a single item", () => {
  expect(listBriefly(["a", "b", "c", "d"])).toBe("a, b, c and d");
  expect(listBriefly(["a", "b", "c", "d", "e"])).toBe("a, b, c and 2 more");
});
