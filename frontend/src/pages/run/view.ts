import { flag, oneOf, positiveInteger, type Search, text } from "../../search";

export const TABS = [
  "charts",
  "comparisons",
  "settings",
  "warnings",
  "problems",
  "trials",
  "restoration",
  "log",
  "files",
] as const;
export type Tab = (typeof TABS)[number];

export interface RunView {
  tab?: Tab;
  machine?: string;
  baseline?: string;
  /** Set aside this many samples at the start of each trial. Without it, only a cold one that both sides share. */
  skip?: number;
  /** Also show the secondary metrics. */
  secondary?: true;
  /** Also show the noise control's comparisons. */
  control?: true;
  /** Show results while the run is live. */
  early?: true;
  /** The id of the unfolded trial. */
  trial?: string;
}

export function readRunView(search: Search): RunView {
  return {
    tab: oneOf(TABS, search.tab),
    machine: text(search.machine),
    baseline: text(search.baseline),
    skip: search.skip === 0 ? 0 : positiveInteger(search.skip),
    secondary: flag(search.secondary),
    control: flag(search.control),
    early: flag(search.early),
    trial: text(search.trial),
  };
}
