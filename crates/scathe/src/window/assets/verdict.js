// How an evidence folder stands, as scathe read it from the folder itself.

import { h } from "./dom.js";
import { message } from "./message.js";
import { hashOf } from "./route.js";
import { laneOf } from "./slots.js";

/**
 * @typedef {object} Headline
 * @property {string} job
 * @property {string} subject
 * @property {string} verdict
 * @property {"good" | "unsure" | "bad"} tone
 * @property {Part[]} sentence
 * @property {Part[] | null} cause
 * @property {{message: Part[], is_remedy: boolean}[]} advice
 */

/**
 * @typedef {object} Standing
 * @property {string} path
 * @property {"running" | "unfinished" | "broken" | "sealed"} state
 * @property {Headline} [headline] when it is sealed
 * @property {Part[]} [problem] when it is broken
 * @property {string | null} [slot] that of its run, if this window runs it
 * @property {string | null} plan_sha256
 * @property {boolean} is_one_run whether `evaluate` takes it
 * @property {Standing[]} parts the audits of a comparison
 */

/** @typedef {import("./message.js").Part} Part */
/** @typedef {import("./message.js").Place} Place */

const LOOKS = { good: "pass", unsure: "unknown", bad: "fail" };

/** The badge and the sentence. @type {Record<string, string[]>} */
const WITHOUT_VERDICT = {
  running: ["running", "It is running, and has no verdict yet."],
  unfinished: ["unfinished", "It was stopped before its end, and has no verdict yet."],
  broken: ["unreadable", ""],
};

/** @param {Standing} standing */
export function badge({ state, headline }) {
  if (headline) return h("b", { class: `badge ${LOOKS[headline.tone]}` }, headline.verdict);
  return h("b", { class: `badge ${state}` }, WITHOUT_VERDICT[state][0]);
}

/**
 * What the form of `evaluate` holds to resume a folder. It loses what it may still hold for another.
 * @param {string} dir
 * @param {string | null} [baseline]
 */
export function resuming(dir, baseline) {
  return { dir, out: "", baseline: baseline ?? "", update_baseline: "" };
}

/** The first stopped run among some folders, as `evaluate` takes it. @param {Standing[]} standings */
export function unfinishedIn(standings) {
  const runs = standings.flatMap((standing) => (standing.is_one_run ? [standing] : standing.parts));
  return runs.find(({ state }) => state === "unfinished");
}

/** The screen that says most about a folder, if any does. @param {Standing} standing */
export function destination({ path, state, slot, is_one_run }) {
  const lane = slot && laneOf(slot);
  if (state === "running") return lane ? hashOf(lane) : null;
  if (state === "unfinished") return is_one_run ? hashOf("evaluate", resuming(path)) : null;
  return hashOf("evidence", { dir: path });
}

/**
 * The verdict with its sentence.
 * @param {Standing} standing
 * @param {Place} [place] without it, the sentence holds no links
 */
export function statement(standing, place) {
  const { state, headline, problem } = standing;
  const words = message(headline?.sentence ?? problem ?? WITHOUT_VERDICT[state][1], place);
  return h("p", { class: "statement" }, badge(standing), h("span", {}, ...words));
}

/**
 * The cause, and what to do.
 * @param {Headline} headline
 * @param {Place} place
 */
export function explanation({ tone, cause, advice }, place) {
  // Sections open by themselves only for what stands between the run and a verdict.
  const placeOf = (/** @type {number} */ index) => ({ ...place, unfolds: tone === "unsure" && index === 0 });
  const items = advice.map((item, index) => h("li", {}, ...message(item.message, placeOf(index))));
  return [
    cause && h("p", {}, ...message(cause, place)),
    items.length > 0 && h("ul", { class: "advice", "aria-label": "Advice" }, ...items),
  ];
}

/**
 * Each audit of a comparison, with its verdict.
 * @param {Standing[]} parts
 * @param {(path: string) => string} [name]
 */
export function partList(parts, name = (path) => path.split("/").at(-1) ?? path) {
  const item = (/** @type {Standing} */ part) =>
    h("li", {}, h("a", { href: destination(part) }, badge(part), " ", name(part.path)));
  return parts.length > 0 && h("ul", { class: "parts", "aria-label": "Audits" }, ...parts.map(item));
}
