// What the window's folder holds, and the lists of it that path fields suggest from.

import { ask } from "./api.js";
import { catalogue } from "./catalogue.js";
import { fill, h } from "./dom.js";

/**
 * @typedef {object} Evidence
 * @property {string} path
 * @property {string | null} comparison the folder that holds it beside other audits
 * @property {string} job
 * @property {string} plan_sha256 as the folder has it
 * @property {string | null} anchor the plan's hash, if this window froze it
 * @property {number} cases
 * @property {string | null} subject
 * @property {string[]} programs
 * @property {boolean} sealed
 * @property {number | null} findings
 * @property {number | null} made in milliseconds since 1970
 */

/**
 * Evidence is newest first, and `unused` is a free name for a folder of fixtures.
 * @type {{files: string[], folders: string[], manifests: string[], recipes: string[], evidence: Evidence[], unused: string}}
 */
export const folder = { files: [], folders: [], manifests: [], recipes: [], evidence: [], unused: "" };

/** @type {Record<string, string>} */
const LIST_OF_ARGUMENT = {
  recipe: "recipes",
  manifest: "manifests",
  dir: "evidence",
  dirs: "evidence",
  folder: "folders",
  file: "anything",
  older: "anything",
  captures: "anything",
  old: "evidence",
  new: "evidence",
  baseline: "evidence",
  path: "results",
  out: "nothing",
};

const lists = document.body.appendChild(h("div"));
const inside = document.body.appendChild(h("datalist", { id: "inside" }));

/** The id of the list that suits a path argument. @param {string} id */
export function suggestionsFor(id) {
  return LIST_OF_ARGUMENT[id] ?? "files";
}

/** A path as the listing spells it. @param {string} path */
export function tidy(path) {
  const inside = path.startsWith(`${catalogue.folder}/`) ? `.${path.slice(catalogue.folder.length)}` : path;
  const parts = inside.split("/").filter((part, index) => part !== "." && (part || index === 0));
  return parts.join("/") || ".";
}

/** @param {string | undefined} path */
export function evidenceAt(path) {
  return path ? folder.evidence.find((evidence) => evidence.path === tidy(path)) : undefined;
}

/** The evidence at a path, or the audits of the comparison there. @param {string | undefined} path */
export function evidenceIn(path) {
  return path ? folder.evidence.filter((one) => [one.path, one.comparison].includes(tidy(path))) : [];
}

/** Fills the list `inside` with the files of a folder, named from there. @param {string | undefined} path */
export function suggestFilesIn(path = "") {
  const start = `${tidy(path)}/`;
  const files = folder.files.filter((file) => file.startsWith(start));
  fill(inside, ...files.map((file) => h("option", { value: file.slice(start.length) })));
}

/** In a terminal, the shell does this. @param {string} path */
export function withHome(path) {
  return path.replace(/^~(?=\/|$)/, (tilde) => catalogue.home ?? tilde);
}

export async function lookAgain() {
  Object.assign(folder, await ask("GET", "listing"));
  const { files, folders, manifests, recipes } = folder;
  const evidence = folder.evidence.map(({ path }) => path);
  const mixed = { results: [...evidence, ...manifests], anything: [...files, ...folders] };
  const suggestions = { files, folders, manifests, recipes, evidence, ...mixed };
  const options = (/** @type {string[]} */ paths) => paths.map((value) => h("option", { value }));
  fill(lists, ...Object.entries(suggestions).map(([id, paths]) => h("datalist", { id }, ...options(paths))));
}
