import { expect, test } from "vitest";

import type { Catalogue } from "../../api/types";
import { sharedRefusals } from "../../settingOffers";
import type { DraftWorkload } from "../../workloadDrafts";
import { afterTicking } from "./choices";
import { type Draft, readDraft, type Side } from "./draft";
import { commonOffers } from "./offers";
import { questionOf } from "./questions";
import { chosenSides, hasLabels, namedMachines, nextStep, requestFor } from "./request";

const switches = [{ mechanism: "boot", values: {} }];
const catalogue = {
  settings: [
    { name: "as-is" },
    { name: "as-is-again" },
    { name: "ssbd" },
    ...["no-gds", "no-pti", "default"].map((name) => ({ name, switches })),
  ],
  workloads: [{ name: "pgbench", parameters: [{ name: "seconds" }, { name: "transactions", replaces: "seconds" }] }],
} as Catalogue;
const offers = commonOffers([{ name: "db1", catalogue }]);
const request = (draft: Draft, sides?: Side[]) => requestFor({ question: "chosen", ...draft }, ["db1"], offers, sides);

test("blank and replaced parameters are left out", () => {
  const workloads: DraftWorkload[] = [
    { name: "pgbench", params: { seconds: "5", transactions: "100", scale: " " } },
    { name: "pgbench", params: { seconds: "5", transactions: "" } },
  ];
  expect(request({ workloads }).workloads).toEqual([
    { name: "pgbench", params: { transactions: "100" } },
    { name: "pgbench", params: { seconds: "5" } },
  ]);
});

test("the baseline is always among the chosen settings", () => {
  const baseline = (settings: string[]) => request({ settings, baseline: "ssbd" }).baseline;
  expect(baseline(["ssbd", "as-is"])).toBe("ssbd");
  expect(baseline(["as-is-again", "as-is"])).toBe("as-is");
  expect(baseline(["as-is", "no-pti", "default"])).toBe("default");
});

test("no settings is never sent, since the service would choose them itself", () => {
  expect(nextStep(request({ suite: "quick", settings: [], factors: [[]] }))).toMatch(/settings/);
  expect(nextStep(request({ suite: "quick" }))).toBeUndefined();
});

test("rounds that were not given stay so, and a precision or a time must be filled in", () => {
  const quick = (draft: Draft) => request({ suite: "quick", ...draft });
  expect([quick({}).rounds, quick({ until: 2 }).rounds, quick({ rounds: 7 }).rounds]).toEqual([
    undefined,
    undefined,
    7,
  ]);
  expect([quick({ until: 2 }).until, quick({ time: 1.5 }).time_seconds]).toEqual([0.02, 90]);
  expect([{ until: "" }, { time: "" }].map((draft) => nextStep(quick(draft)))).toEqual([
    "Give the precision.",
    "Give the time.",
  ]);
});

test("nothing that changes a machine or its host is chosen unasked", () => {
  expect(request({}).settings).toEqual(["as-is", "as-is-again"]);
  expect([chosenSides({}, true), chosenSides({ sides: ["host"] }, false)]).toEqual([["guest"], ["guest"]]);
});

test("the first boot setting brings default, and keeps only what a person ticked", () => {
  const tick = (name: string, draft: Draft) => request(afterTicking(name, draft, offers.settings)).settings;
  expect(tick("no-pti", {})).toEqual(["default", "no-pti"]);
  expect(tick("no-pti", { settings: ["ssbd"] })).toEqual(["ssbd", "default", "no-pti"]);
  expect(tick("no-gds", { settings: ["no-pti"] })).toEqual(["no-pti", "no-gds"]);
  expect(tick("default", {})).toEqual(["default"]);
  expect(tick("default", { settings: ["as-is", "as-is-again", "ssbd"] })).toEqual(["ssbd", "default"]);
  expect(tick("ssbd", {})).toEqual(["as-is", "as-is-again", "ssbd"]);
});

test("a setting is switched on the guest, its host or both, against one baseline", () => {
  const draft = { settings: ["ssbd", "default", "no-pti"] };
  expect(request(draft, ["guest", "host", "both"]).settings).toEqual([
    "ssbd",
    "default",
    "no-pti",
    "host:no-pti",
    "no-pti+host:no-pti",
  ]);
  expect(request(draft, ["host"])).toMatchObject({
    settings: ["ssbd", "host:default", "host:no-pti"],
    baseline: "host:default",
  });
});

test("a matrix stands alone, and any of its combinations may be the baseline", () => {
  const factors = [["no-pti"], [], ["ssbd"]];
  expect(request({ factors })).toMatchObject({ settings: [], factors: [["no-pti"], ["ssbd"]], baseline: undefined });
  expect(request({ factors, baseline: "no-pti+ssbd" }).baseline).toBe("no-pti+ssbd");
});

test("only a lone machine is chosen unasked, and a label must be on it in full", () => {
  expect(namedMachines({}, [{ name: "db1" }])).toEqual(["db1"]);
  expect(namedMachines({}, [{ name: "db1" }, { name: "db2" }])).toEqual([]);
  expect([[], ["a"], ["a", "b"]].map((labels) => hasLabels({ labels: ["a"] }, { labels }))).toEqual([
    false,
    true,
    false,
  ]);
});

test("a setting that some machine can apply stays on offer, and a shared refusal is said once", () => {
  const settings = catalogue.settings.map((each) => ({ ...each, unavailable: each.switches && "It takes a reboot." }));
  const closed = { name: "db2", catalogue: { ...catalogue, settings } };
  const together = commonOffers([{ name: "db1", catalogue }, closed]).settings;
  expect(together.every((offer) => offer.available)).toBe(true);
  expect(sharedRefusals(together)).toEqual([
    { refusal: "Unavailable on db2. It takes a reboot.", names: ["default", "no-pti", "no-gds"] },
  ]);
  expect(commonOffers([closed]).settings.filter((offer) => offer.available)).toHaveLength(3);
});

test("an address opens the question that it was made for", () => {
  const addresses = [{}, { machines: ["db1"] }, { find: true }, { suite: "quick" }, { settings: ["off"] }];
  expect(addresses.map((each) => questionOf(readDraft(each)))).toEqual(["all", "all", "find", "chosen", "chosen"]);
});

test("each question takes only its own part of the draft", () => {
  const draft = { settings: ["ssbd"], factors: [["no-pti"]], time: 5 };
  expect(request({ ...draft, question: "all" })).toMatchObject({
    settings: ["default", "off"],
    factors: [],
    time_seconds: 300,
  });
  expect(request({ ...draft, question: "find" })).toMatchObject({ settings: [], factors: [], find_costs: true });
  expect(request({ ...draft, question: "find" }).time_seconds).toBeUndefined();
  expect(request({ ...draft, find: true }).settings).toEqual(["ssbd"]);
});

test("a mangled address falls back to the defaults", () => {
  const draft = readDraft({
    machines: 7,
    rounds: -1,
    workloads: [null, 3, { name: "tpch", params: { scale: 1 } }],
    sides: ["up"],
    factors: ["off", null],
  });
  expect(draft).toEqual({
    machines: ["7"],
    workloads: [{ name: "tpch", params: { scale: "1" } }],
    sides: [],
    factors: [["off"], []],
  });
});
