import { useState } from "react";

import { readNumber, type Typed } from "../numbers";
import { NumberField } from "./NumberField";

export const USUAL_SECONDS = 60;
const RULE = { noun: "number of seconds", least: 1, most: 900, whole: true };

/** Takes the length of an observation. While that is not valid, the surrounding form cannot be sent. */
export function ObservationSeconds({ initial, change }: { initial: number; change: (seconds: number) => void }) {
  const [typed, setTyped] = useState<Typed | undefined>(initial);
  function take(next: Typed | undefined) {
    setTyped(next);
    const { value } = readNumber(next, RULE);
    if (value) change(value);
  }
  return <NumberField label="Seconds to count" required maw={220} rule={RULE} value={typed} onChange={take} />;
}
