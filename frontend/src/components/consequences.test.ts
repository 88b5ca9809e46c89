import { expect, test } from "vitest";

import type { MachineEstimate } from "../api/types";
import { consequencesOf, startLabel } from "./consequences";

function plan(machine: string, mechanism: string, weakens: boolean, fields: Partial<MachineEstimate> = {}) {
  const settings = [{ name: "s", switches: [{ mechanism, values: {} }], weakens }];
  return {
    machine,
    host: null,
    reboots: mechanism === "boot" ? 5 : 0,
    host_reboots: 0,
    settings,
    ...fields,
  } as MachineEstimate;
}

test.each([
  [[plan("a", "prctl", false)], "Start run"],
  [[plan("a", "runtime", false)], "Start: change a"],
  [[plan("a", "runtime", true)], "Start: weaken a"],
  [
    [plan("a", "boot", true), plan("b", "boot", false), plan("c", "boot", true)],
    "Start: reboot and weaken a and c; reboot b",
  ],
  [[plan("a", "boot", true, { mechanism: "manual" })], "Start: reboot by hand and weaken a"],
  [[plan("guest", "host:boot", true, { host: "h", host_reboots: 5 })], "Start: reboot guest; reboot and weaken h"],
])("the button says what is done to which machines: %#", (plans, label) => {
  expect(startLabel(consequencesOf(plans))).toBe(label);
});
