import { AmountFields } from "../../components/AmountFields";
import { Note, Section } from "../../components/layout";
import { NumberField } from "../../components/NumberField";
import type { Editing } from "./draft";
import { questionOf } from "./questions";
import { SMALLEST_COST } from "./rules";

/** Asks how much to measure or, in a search for costs, how small a cost is worth finding. */
export function HowMuch({ screened, draft, change }: Editing & { screened: string[] }) {
  return (
    <Section title="How much to measure">
      {questionOf(draft) === "find" ? (
        <>
          <NumberField
            rule={SMALLEST_COST}
            label="Smallest cost to look for, %"
            description="It measures further only where the answer is still unclear, and not for costs below this."
            placeholder="3"
            styles={{ wrapper: { maxWidth: 320 } }}
            value={draft.until}
            onChange={(until) => change({ until })}
          />
          {screened.length > 0 && <Note>Only among {screened.join(", ")}.</Note>}
        </>
      ) : (
        <AmountFields amount={draft} change={change} />
      )}
    </Section>
  );
}
