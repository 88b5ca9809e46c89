/** Checks that the source has no import cycles. The order of the layers is checked by eslint.config.js. */

import ts from "typescript";
import { expect, test } from "vitest";

const sources = import.meta.glob<string>("/src/**/*.{ts,tsx}", { query: "?raw", import: "default", eager: true });

/** Lists the source files that `file` imports, including imports of types and lazy imports. */
function importsOf(file: string): string[] {
  return ts
    .preProcessFile(sources[file] ?? "")
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => new URL(fileName, `file://${file}`).pathname)
    .flatMap((path) => [`${path}.ts`, `${path}.tsx`].filter((candidate) => candidate in sources));
}

test("no file imports itself, directly or through other files", () => {
  const cycles: string[] = [];
  const visited = new Set<string>();

  function visit(file: string, importers: string[]) {
    if (importers.includes(file)) cycles.push([...importers.slice(importers.indexOf(file)), file].join(" → "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const imported of importsOf(file)) visit(imported, [...importers, file]);
  }

  for (const file of Object.keys(sources)) visit(file, []);
  expect(importsOf("/src/main.tsx")).toContain("/src/router.tsx");
  expect(cycles).toEqual([]);
});
