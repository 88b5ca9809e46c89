import { expect, test } from "vitest";

import { changesOf } from "./edits";

const opened = { notes: "old", tags: ["a", "b"] };

test("a field that was not edited is not sent", () => {
  expect(changesOf(opened, { ...opened, tags: [] }, { ...opened, notes: "theirs" })).toEqual({ tags: [] });
});

test("a list takes the additions and removals of both", () => {
  const changes = changesOf(opened, { ...opened, tags: ["b", "mine"] }, { ...opened, tags: ["a", "theirs"] });
  expect(changes).toEqual({ tags: ["theirs", "mine"] });
});

test("a text that both have changed is refused, unless they agree", () => {
  const mine = { ...opened, notes: "mine" };
  expect(() => changesOf(opened, mine, { ...opened, notes: "theirs" })).toThrow("has changed the notes");
  expect(changesOf(opened, mine, mine)).toEqual({ notes: "mine" });
});
