import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

// The layers, from the top down. A file imports only from its own layer and from those below it. Under them all are
// the helper modules in src/, such as format.ts, which take nothing from api/ but its types.
const LAYERS = ["pages", "views", "charts", "components", "api"];
// These put the pages together, above every layer.
const ENTRY_FILES = ["main", "router", "App"];

const NO_OTHER_PAGE = {
  regex: "^\\.\\./(?!\\.\\./)|/pages/",
  message: "Pages do not import each other. Move what they share to a lower layer.",
};

/** Forbids imports from the entry files and from `layers`. `toSrc` matches the start of a path that leads to src/. */
function noImportFrom(layers, toSrc = "(\\.\\./)+") {
  return {
    regex: `^${toSrc}(${[...ENTRY_FILES, ...layers].join("|")})(/|$)`,
    message: "This is in a higher layer. See LAYERS in eslint.config.js.",
  };
}

function layersAbove(layer) {
  return LAYERS.slice(0, LAYERS.indexOf(layer));
}

function restrict(files, ...patterns) {
  return { files: [files], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  { ignores: ["src/api/schema.d.ts"] },
  js.configs.recommended,
  tseslint.configs.strict,
  reactHooks.configs.flat.recommended,
  { rules: { "no-nested-ternary": "error" } },
  restrict("src/pages/**", noImportFrom([]), NO_OTHER_PAGE),
  LAYERS.slice(1).map((layer) => restrict(`src/${layer}/**`, noImportFrom(layersAbove(layer)))),
  restrict("src/*.ts", noImportFrom(layersAbove("api"), "\\./"), {
    regex: "^\\./api/(?!types$)",
    message: "Helper modules take only types from api/, since api/ imports them.",
  }),
);
