import { Code } from "@mantine/core";

/** Renders a message from the service. Parts in backticks become code, and everything else stays plain text. */
export function Prose({ children }: { children: string }) {
  return children.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <Code key={index}>{part}</Code> : part));
}
