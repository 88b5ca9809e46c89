import { Code } from "@mantine/core";

/** Renders a message from the service. Parts in backticks become code, and everything else stays plain text. */
export function Prose({ children }: { children: string }) {
  // Splitting on a capturing group puts the captured parts at the odd indexes.
  return children.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <Code key={index}>{part}</Code> : part));
}
