import { createTheme, type CSSVariablesResolver } from "@mantine/core";

import { matchingOptions } from "./matching";

const SEARCHABLE = { defaultProps: { filter: matchingOptions } };

export const theme = createTheme({
  primaryShade: 8,
  defaultRadius: "md",
  respectReducedMotion: true,
  headings: {
    fontWeight: "650",
    sizes: { h1: { fontSize: "1.4rem" }, h2: { fontSize: "1.1rem" }, h3: { fontSize: "1rem" } },
  },
  components: {
    Badge: { defaultProps: { variant: "light", tt: "none", radius: "sm", fw: 600, fz: "xs", miw: "max-content" } },
    Select: SEARCHABLE,
    MultiSelect: SEARCHABLE,
    Autocomplete: SEARCHABLE,
    TagsInput: SEARCHABLE,
    Paper: { defaultProps: { withBorder: true } },
    Table: { defaultProps: { verticalSpacing: 7, tabularNums: true } },
  },
});

/**
 * Raises the contrast of dimmed text, badges and placeholders. Mantine's colours are too faint, and our placeholders
 * show default values that people need to read.
 */
export const contrastVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--mantine-color-yellow-light-color": "#7a5200",
    "--mantine-color-orange-light-color": "#9c3a06",
    "--mantine-color-teal-light-color": "#066649",
    "--mantine-color-red-light-color": "#a61e1e",
    "--mantine-color-placeholder": "#727a83",
    "--mantine-color-dimmed": "#5c646d",
    "--page-background": "var(--mantine-color-gray-0)",
  },
  dark: {
    "--mantine-color-placeholder": "#969696",
    "--mantine-color-dimmed": "#a3a3a3",
    "--mantine-color-text": "#e0e0e0",
    "--page-background": "var(--mantine-color-dark-8)",
  },
});
