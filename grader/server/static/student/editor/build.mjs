// Bundles the parts of CodeMirror that ../editor.js uses, and gathers the licence of each package in the bundle.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const contents = `
  export { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
  export { pythonLanguage } from "@codemirror/lang-python";
  export { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
  export { EditorState, StateEffect, StateField } from "@codemirror/state";
  export { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
  export { classHighlighter, highlightCode } from "@lezer/highlight";
`;
const outfile = "../codemirror.js";
const { metafile } = await build({
  stdin: { contents, resolveDir: "." },
  banner: { js: "// CodeMirror 6, under the licences in codemirror.LICENSE.txt. Built by editor/build.mjs." },
  bundle: true,
  format: "esm",
  target: "es2020",
  minify: true,
  metafile: true,
  outfile,
});

const folders = Object.keys(metafile.outputs[outfile].inputs).map((path) => path.match(/node_modules\/(@[^/]+\/)?[^/]+/));
const licences = [...new Set(folders.filter(Boolean).map(([folder]) => folder))].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`));
  return `${name} ${version}\n\n${readFileSync(`${folder}/LICENSE`, "utf8").trim()}\n`;
});
writeFileSync("../codemirror.LICENSE.txt", licences.join("\n----\n\n"));
