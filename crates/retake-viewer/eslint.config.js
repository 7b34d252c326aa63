import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["pages/module"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
  { files: ["pages/**"], languageOptions: { globals: globals.browser } },
  // The tests run in Node, and hand functions to the page.
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
