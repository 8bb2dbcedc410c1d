// How a command ended: its verdict, the advice, where to go next, and last what it printed.

import { h } from "./dom.js";
import { lines, message } from "./message.js";
import { link } from "./route.js";
import { explanation, partList, resuming, statement, unfinishedIn } from "./verdict.js";

/** @typedef {import("./api.js").Run} Run */
/** @typedef {import("./message.js").Place} Place */

/** For a run without a verdict. Exit code 0 is no PASS, so it is not green. @type {Record<number, string[]>} */
const ENDINGS = {
  0: ["Done", "done"],
  7: ["Does not match", "fail"],
  8: ["Partly done", "unknown"],
  10: ["Findings", "fail"],
  11: ["The control failed", "unknown"],
  12: ["Inconclusive", "unknown"],
};

/** A baseline changes the exit code, and not the verdict. @type {Record<number, string>} */
const AGAINST_BASELINE = {
  0: "nothing is new",
  10: "there are new findings, or the clean output has changed",
};

const CONTROL_FAILED = 11;
/** After any other, such as when the verifier disagrees, a folder's verdict is not the run's. */
const EXITS_WITH_VERDICT = [0, 10, CONTROL_FAILED, 12];

/**
 * @param {Run} run
 * @param {Place["form"]} form
 */
export function result(run, form) {
  const judged = EXITS_WITH_VERDICT.includes(Number(run.exit)) && run.command !== "replay";
  const sealed = judged ? run.evidence.filter(({ headline }) => headline) : [];
  const place = { command: run.command, form, unfolds: true };
  // Beside a verdict, the lines that only name the program say nothing new.
  const isNamed = sealed.length > 0 && run.exit !== CONTROL_FAILED;
  const said = lines(isNamed ? run.said.filter(([first]) => !first?.announcement) : run.said);
  const folded = h("details", {}, h("summary", {}, "What it printed"), printed(run.stderr + run.stdout));
  return h(
    "section",
    { class: "result", "aria-label": "Result", tabindex: -1 },
    ...(sealed.length ? verdict(run, sealed, place) : [replayed(run) ?? ending(run)]),
    said.length > 0 && h("p", { class: "said" }, ...message(said, place)),
    h("p", { class: "row" }, ...nextSteps(run, sealed)),
    sealed.length ? folded : printed(run.stdout),
    run.cut && h("p", { class: "hint" }, "It printed more than the window keeps. A terminal shows it all."),
    h("p", { class: "hint" }, `Exit code ${run.exit}, from `, h("code", {}, run.line)),
  );
}

/** Stands in for the result of a run whose folder is no longer as it left it. @param {string} path */
export function superseded(path) {
  const words = h("p", { class: "hint" }, h("code", {}, path), " has changed since this run ended.");
  return h(
    "div",
    { class: "result" },
    words,
    h("p", { class: "row" }, link("See how it stands", "evidence")),
  );
}

/** Whether a case that ran again came to what the evidence holds. @param {Run} run */
function replayed({ replayed, exit }) {
  if (!replayed?.recorded || exit !== 0) return null;
  const [now, recorded] = [replayed.now, replayed.recorded].map((outcome) => h("code", {}, outcome));
  const [name, look, ...words] =
    replayed.now === replayed.recorded
      ? ["Reproduced", "done", "The outcome is ", now, " again."]
      : [
          "Did not reproduce",
          "unknown",
          "The outcome is now ",
          now,
          ", and the evidence has ",
          recorded,
          ".",
        ];
  return h("p", { class: "statement" }, h("b", { class: `badge ${look}` }, name), h("span", {}, ...words));
}

/**
 * @param {Run} run
 * @param {import("./verdict.js").Standing[]} sealed
 * @param {Place} place
 */
function verdict(run, sealed, place) {
  const [{ headline, parts }] = sealed;
  // A verdict on what is left of a comparison would hide that a part of it never ran.
  if (sealed.length > 1 || !headline || (parts.length && run.exit === CONTROL_FAILED)) {
    const audits = sealed.flatMap((standing) => (standing.parts.length ? standing.parts : [standing]));
    return [ending(run), partList(audits, (path) => path)];
  }
  // A resumed run's advice is about the form of its job.
  const ofJob = { ...place, command: headline.job };
  const [cause, advice] = explanation(headline, ofJob);
  return [statement(sealed[0], ofJob), cause, againstBaseline(run), partList(parts), advice];
}

/** Prose wraps, and a table scrolls. @param {string} text */
function printed(text) {
  const block = (/** @type {string} */ rows) =>
    /\S {2,}\S/.test(rows) ? h("pre", { class: "table", tabindex: 0 }, rows) : h("pre", {}, rows);
  return (
    text &&
    h(
      "div",
      { class: "printed" },
      ...text
        .trimEnd()
        .split(/\n{2,}/)
        .map(block),
    )
  );
}

/** The baseline that a run was held against. One that it replaced is a copy of it, and shows nothing. @param {Run} run */
function heldAgainst({ baseline, updates_baseline }) {
  return updates_baseline ? null : baseline;
}

/** @param {Run} run */
function againstBaseline(run) {
  const baseline = heldAgainst(run);
  const words = AGAINST_BASELINE[Number(run.exit)];
  return baseline && words && h("p", {}, "Against the baseline ", h("code", {}, baseline), `, ${words}.`);
}

/** @param {Run} run */
function ending({ cancelled, exit, saved }) {
  const stopped = cancelled && Number(exit) > 128;
  const [name, look] = stopped ? ["Cancelled", "unknown"] : (ENDINGS[Number(exit)] ?? ["Failed", "fail"]);
  const words = saved && h("span", {}, "Saved ", h("code", {}, saved));
  return h("p", { class: "statement" }, h("b", { class: `badge ${look}` }, name), words);
}

/**
 * @param {Run} run
 * @param {import("./verdict.js").Standing[]} sealed
 */
function nextSteps(run, sealed) {
  const { command, baseline, evidence, manifest, earlier_manifest } = run;
  const isComparison = sealed.length > 1 || sealed[0]?.parts.length > 0;
  const unfinished = unfinishedIn(evidence);
  const page = sealed.map(({ path }) => ["dir", path]);
  const older = heldAgainst(run);
  if (older) page.push(["baseline", older]);
  return [
    sealed.length > 0 && link(isComparison ? "Open the comparison" : "Open the report", "evidence", page),
    unfinished &&
      command !== "replay" &&
      link("Go on with it", "evaluate", resuming(unfinished.path, baseline)),
    manifest && link("Check a program with these files", "check", { manifest }),
    earlier_manifest && cleanupLink(earlier_manifest),
  ];
}

/** The manifest goes too, or it would be in the way again. @param {string} manifest */
export function cleanupLink(manifest) {
  return link("Remove the earlier files", "cleanup", { manifest, yes: "on", with_manifest: "on" });
}
