// A form beside the command that it amounts to, and the button that runs it.

import { ask, messageOf } from "./api.js";
import { consent } from "./consent.js";
import { fill, h } from "./dom.js";
import { draft } from "./draft.js";
import { message } from "./message.js";
import { needFields } from "./needs.js";
import { runner } from "./runner.js";
import { commandBox } from "./terminal.js";
import { veil } from "./veil.js";

/** @typedef {import("./api.js").Command} Command */

/**
 * @param {object} parts
 * @param {string} parts.lane
 * @param {string} parts.verb what the button says
 * @param {import("./form.js").Form} parts.form
 * @param {import("./dom.js").Child[]} parts.fields
 * @param {() => Command} [parts.command] where that is more than the form's
 * @param {() => string | undefined} [parts.objection] why the command must not run yet
 * @param {ReturnType<typeof import("./preview.js").preview>} [parts.preview]
 * @param {() => void} [parts.prepare] may change the form for its next run
 * @param {(canRun: boolean) => void} [parts.shown] is told each time that the command is shown
 */
export function bench({
  lane,
  verb,
  form,
  fields,
  command = form.command,
  objection,
  preview,
  prepare,
  shown,
}) {
  const box = commandBox();
  const note = h("p", { role: "status" });
  const outdated = h("p", { class: "hint" }, "This result is from before the form was changed.");
  const needs = needFields();
  const kept = draft(lane, form);
  const secrets = veil(form);
  const choices = consent(form);
  const run = runner({ lane, verb, form, changed: settle });
  const [first, ...others] = fields;
  const element = h(
    "form",
    { class: "bench", novalidate: true },
    h("div", { class: "fields" }, first, needs.element, ...others),
    h("div", { class: "side" }, box.element, note, run.element, outdated, run.outcome, preview?.element),
  );
  let asked = 0;
  let edits = 0;
  let submitting = false;
  outdated.hidden = true;

  /** @returns {HTMLInputElement | undefined} */
  function firstInvalid() {
    return [...element.querySelectorAll("input")].find(
      (input) => !input.validity.valid && !input.closest("[hidden]"),
    );
  }

  /** Shows the command and what is wrong with it. Gives the command if it can run. */
  async function refresh() {
    const mine = ++asked;
    choices.review();
    const subject = form.subject();
    const proposed = { ...command(), environment: needs.values(subject) };
    kept.save();
    const answer = await ask("POST", "command", proposed).catch((error) => ({ problem: messageOf(error) }));
    if (mine === asked && answer.needs) needs.show(answer.needs, subject);
    const invalid = firstInvalid();
    const label = invalid?.labels?.[0]?.textContent;
    const missing = invalid?.validity.valueMissing ? `Fill in “${label}”.` : undefined;
    const waiting = missing ?? kept.objection(answer.masked) ?? objection?.();
    const problem = waiting ?? (invalid ? `${label}: ${invalid.validationMessage}` : answer.problem);
    if (mine === asked) {
      kept.save(answer.masked);
      if (answer.masked) secrets.learn(answer.masked);
      show(proposed, answer, problem, waiting ? "hint" : "problem");
    }
    return problem ? null : { proposed, replaces: answer.replaces };
  }

  /**
   * @param {Command} proposed
   * @param {{line?: string, replaces?: string}} answer
   * @param {import("./message.js").Part[] | string | undefined} problem
   * @param {string} look
   */
  function show(proposed, { line = "", replaces }, problem, look) {
    const latest = run.latest();
    shown?.(!problem);
    if (latest?.exit === null) {
      box.show(latest.line, "Running now");
      fill(note);
      outdated.hidden = true;
      return preview?.show(null);
    }
    if (line) box.show(line);
    const isJustSaved = latest?.exit === 0 && latest.line === line;
    const warning =
      replaces && !isJustSaved ? [{ code: replaces }, { text: " exists, and would be replaced." }] : "";
    note.className = problem ? look : "caution";
    fill(note, ...message(problem ?? warning, { command: form.definition.name, form }));
    preview?.show(problem ? null : proposed, latest?.manifest);

    const subject = form.subject();
    run.outcome.hidden = Boolean(latest?.subject && subject && latest.subject !== subject);
    const isSameWork = latest && choices.without(work(latest.line)) === choices.without(work(line));
    outdated.hidden = !latest || !line || run.outcome.hidden || Boolean(isSameWork);
  }

  /** Readies the form for its next run, unless one is under way. */
  function settle() {
    if (!run.isBusy()) prepare?.();
    return refresh();
  }

  /** Gives the command if it can run, and otherwise points at what is wrong. */
  async function approve() {
    const approved = await refresh();
    if (!approved) pointAtProblem();
    return approved;
  }

  async function submit() {
    const approved = await approve();
    if (!approved) return;
    if (approved.replaces && !confirm(`${approved.replaces} exists. Replace it?`)) return;
    const focused = document.activeElement;
    const editsBefore = edits;
    choices.spend();
    await run.start(approved.proposed);
    // Whoever has gone on to something else is not pulled back.
    const isWaiting = document.activeElement === focused || run.element.contains(document.activeElement);
    if (!isWaiting || edits !== editsBefore) return;
    run.outcome.querySelector("section")?.focus({ preventScroll: true });
    run.outcome.scrollIntoView({ block: "nearest" });
  }

  function pointAtProblem() {
    const invalid = firstInvalid();
    invalid?.closest("details")?.setAttribute("open", "");
    invalid?.reportValidity();
    if (!invalid) note.scrollIntoView({ block: "nearest" });
  }

  element.addEventListener("input", () => {
    edits++;
    refresh();
  });
  element.addEventListener("focusin", secrets.draw);
  element.addEventListener("focusout", secrets.draw);
  // A short run is over before the second half of a double click, or before a held key repeats.
  run.element.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  element.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement))
      event.preventDefault();
  });
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submitting || run.isBusy()) return;
    submitting = true;
    await submit().finally(() => (submitting = false));
  });

  /** @param {boolean} [isNewTask] whether a link has filled the form, so that its last result is of no concern */
  async function enter(isNewTask = false) {
    if (isNewTask) run.dismiss();
    else await run.catchUp();
    await settle();
  }

  return { element, refresh: settle, enter, approve, choices };
}

/** A command's line without what a finished run makes the form change: its folder and its credentials. @param {string} line */
function work(line) {
  return line.slice(line.indexOf("scathe ")).replace(/ --out ('[^']*'|\S+)/, "");
}
