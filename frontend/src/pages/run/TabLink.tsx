import { TextLink } from "../../components/links";
import type { Tab } from "./view";

export function TabLink({ tab, children }: { tab: Tab; children: string }) {
  return (
    <TextLink
      from="/runs/$runId"
      to="."
      search={(view) => ({ ...view, tab })}
      hash="details"
      fw={600}
      c="inherit"
      underline="always"
    >
      {children}
    </TextLink>
  );
}
