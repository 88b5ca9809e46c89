/** Lets a form be saved without undoing what someone else saved while it was open. */

import { distinct } from "./collections";

/**
 * Returns the fields that the user edited since the form was opened, to be saved over the newest values.
 * If someone else changed the same list meanwhile, both people's additions and removals are kept. If they gave any
 * other edited field a different value, this throws.
 */
export function changesOf<Fields extends object>(opened: Fields, edited: Fields, newest: Fields): Partial<Fields> {
  const changes: Partial<Fields> = {};
  for (const field of Object.keys(edited) as (keyof Fields & string)[]) {
    const [was, mine, theirs] = [opened[field], edited[field], newest[field]];
    if (same(was, mine)) continue;
    if (same(was, theirs) || same(mine, theirs)) changes[field] = mine;
    else if (Array.isArray(was) && Array.isArray(mine) && Array.isArray(theirs))
      changes[field] = merged(was, mine, theirs) as typeof mine;
    else
      throw new Error(
        `Someone else has changed the ${field.replaceAll("_", " ")} meanwhile. Copy what you typed, and open this again.`,
      );
  }
  return changes;
}

function merged(was: unknown[], mine: unknown[], theirs: unknown[]): unknown[] {
  return distinct([...theirs, ...mine]).filter(
    (item) => !was.includes(item) || (mine.includes(item) && theirs.includes(item)),
  );
}

function same(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}
