// What the window's folder holds, and the lists of it that path fields suggest from.

import { ask } from "./api.js";
import { fill, h } from "./dom.js";

/**
 * @typedef {object} Evidence
 * @property {string} path
 * @property {string} job
 * @property {number} cases
 * @property {string | null} subject
 * @property {string[]} programs
 * @property {boolean} sealed
 * @property {number | null} findings
 * @property {number | null} made in milliseconds since 1970
 */

/**
 * Evidence is newest first, and `unused` is a free name for a folder of fixtures.
 * @type {{files: string[], manifests: string[], recipes: string[], evidence: Evidence[], unused: string}}
 */
export const folder = { files: [], manifests: [], recipes: [], evidence: [], unused: "" };

/** @type {Record<string, string>} */
const LIST_OF_ARGUMENT = {
  recipe: "recipes",
  manifest: "manifests",
  dir: "evidence",
  old: "evidence",
  new: "evidence",
  baseline: "evidence",
  path: "results",
  out: "nothing",
};

const lists = document.body.appendChild(h("div"));

/** The id of the list that suits a path argument. @param {string} id */
export function suggestionsFor(id) {
  return LIST_OF_ARGUMENT[id] ?? "files";
}

export async function lookAgain() {
  Object.assign(folder, await ask("GET", "listing"));
  const { files, manifests, recipes } = folder;
  const evidence = folder.evidence.map(({ path }) => path);
  const suggestions = { files, manifests, recipes, evidence, results: [...evidence, ...manifests] };
  const options = (/** @type {string[]} */ paths) => paths.map((value) => h("option", { value }));
  fill(lists, ...Object.entries(suggestions).map(([id, paths]) => h("datalist", { id }, ...options(paths))));
}
