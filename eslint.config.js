import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  {ignores: ["sdk/typescript/dist/", "sdk/typescript/src/schema.ts"]}, // generated
  js.configs.recommended,
  {files: ["internal/**"], languageOptions: {globals: globals.browser}},
  {ignores: ["internal/**"], languageOptions: {globals: globals.node}},
  {files: ["**/*.ts"], extends: typescript.configs.recommended},
  {files: ["sdk/typescript/src/*.ts"], extends: typescript.configs.recommendedTypeChecked, languageOptions: {parserOptions: {projectService: true}}},
);
