// A form beside the command that it amounts to, and the button that runs it.

import { ask, messageOf } from "./api.js";
import { fill, h } from "./dom.js";
import { runner } from "./runner.js";
import { commandBox } from "./terminal.js";

/** @typedef {import("./api.js").Command} Command */

/**
 * @param {object} parts
 * @param {string} parts.lane
 * @param {string} parts.verb what the button says
 * @param {import("./dom.js").Child[]} parts.fields
 * @param {() => Command} parts.command
 * @param {() => string | undefined} [parts.objection] why the command must not run yet
 * @param {{element: HTMLElement, show: (command: Command | null) => void}} [parts.preview]
 * @param {(run: import("./api.js").Run) => void} [parts.ended]
 */
export function bench({ lane, verb, fields, command, objection, preview, ended }) {
  const box = commandBox();
  const note = h("p", { role: "status" });
  const run = runner(lane, verb, ended);
  const side = h("div", { class: "side" }, box.element, note, run.element, preview?.element);
  const form = h(
    "form",
    { class: "bench", novalidate: true },
    h("div", { class: "fields" }, ...fields),
    side,
  );
  let asked = 0;

  /** @returns {HTMLInputElement | undefined} */
  function firstInvalid() {
    return [...form.querySelectorAll("input")].find(
      (input) => !input.validity.valid && !input.closest("[hidden]"),
    );
  }

  /** Shows the command and what is wrong with it, and tells whether it can run. */
  async function refresh() {
    const [mine, proposed, invalid] = [++asked, command(), firstInvalid()];
    const answer = await ask("POST", "command", proposed).catch((error) => ({ problem: messageOf(error) }));
    const label = invalid?.labels?.[0]?.textContent;
    const waiting = invalid?.validity.valueMissing ? `Fill in “${label}”.` : objection?.();
    const problem = waiting ?? (invalid ? `${label}: ${invalid.validationMessage}` : answer.problem);
    if (mine === asked) {
      if (answer.line) box.show(answer.line);
      note.className = waiting ? "hint" : "problem";
      fill(note, problem);
      preview?.show(problem ? null : proposed);
    }
    return !problem;
  }

  form.addEventListener("input", refresh);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [proposed, invalid] = [command(), firstInvalid()];
    invalid?.closest("details")?.setAttribute("open", "");
    invalid?.reportValidity();
    if (await refresh()) run.start(proposed);
    if (!invalid) note.scrollIntoView({ block: "nearest" });
  });
  return { element: form, refresh };
}
