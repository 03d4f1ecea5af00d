import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {files: ["internal/**"], languageOptions: {globals: globals.browser}},
  {ignores: ["internal/**"], languageOptions: {globals: globals.node}},
];
