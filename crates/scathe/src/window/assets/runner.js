// The buttons that start and cancel a command, its progress, and its result.

import { ask, follow, messageOf } from "./api.js";
import { button, fill, h } from "./dom.js";
import { lookAgain } from "./folder.js";
import { recall, remember } from "./memory.js";
import { message } from "./message.js";
import { result } from "./result.js";
import { number, size } from "./words.js";

/** @typedef {import("./api.js").Run} Run */

/**
 * @param {object} parts
 * @param {string} parts.lane
 * @param {string} parts.verb what the button says
 * @param {import("./form.js").Form} parts.form
 * @param {() => void} parts.changed is told when a run starts and when it has ended
 */
export function runner({ lane, verb, form, changed }) {
  const route = `runs/${lane}`;
  const go = h("button", { class: "primary" }, verb);
  const cancel = button("Cancel", () => ask("DELETE", route).catch(fail), { hidden: true });
  const bar = h("progress", { "aria-label": "Progress" });
  const count = h("p", { class: "hint" });
  const gauge = h("div", { class: "gauge", hidden: true }, bar, count);
  const outcome = h("div", { role: "status" });
  let busy = false;
  /** @type {Run | null} */
  let latest = null;

  /** @param {unknown} error */
  function fail(error) {
    const words = message(messageOf(error), { command: form.definition.name, form });
    fill(outcome, h("p", { class: "problem" }, ...words));
    outcome.hidden = false;
  }

  /** @param {boolean} now */
  function setBusy(now) {
    busy = now;
    if (!now && document.activeElement === cancel) go.focus();
    // Not `disabled`, which would drop the keyboard's focus.
    go.ariaDisabled = String(now);
    cancel.hidden = gauge.hidden = !now;
  }

  /** @param {Pick<Run, "progress" | "cancelled">} run */
  function showProgress({ progress, cancelled }) {
    bar.removeAttribute("value");
    count.textContent = cancelled ? "Stopping…" : "Starting…";
    if (!progress || cancelled) return;
    const { done, total, unit } = progress;
    bar.value = done / total;
    count.textContent =
      unit === "bytes" ? `${size(done)} of ${size(total)}` : `${number(done)} of ${number(total)} ${unit}`;
  }

  /** @param {Promise<Run> | Run} started */
  async function attend(started) {
    setBusy(true);
    showProgress({ progress: null, cancelled: false });
    fill(outcome);
    latest = null;
    try {
      latest = await started;
      if (latest.exit === null) changed();
      latest = await follow(route, latest, showProgress);
      if (!latest) throw new Error("Another tab has started a run here since this one ended.");
      await lookAgain();
      fill(outcome, result(latest, form));
    } catch (error) {
      latest = null;
      fail(error);
    }
    setBusy(false);
    changed();
  }

  /** A run outlives the page that started it, and another tab can start one. */
  async function catchUp() {
    const run = await ask("GET", route).catch(fail);
    if (!run || busy || run.id === latest?.id || run.id === recall(`dismissed ${lane}`)) return;
    if (run.exit === null) attend(run);
    else if (!latest) await attend(run);
  }

  /** Takes an ended run's result away. */
  function dismiss() {
    if (busy || !latest) return;
    remember(`dismissed ${lane}`, latest.id);
    latest = null;
    fill(outcome);
  }

  return {
    element: h("div", { class: "runner" }, h("div", { class: "row" }, go, cancel), gauge),
    outcome,
    catchUp,
    dismiss,
    isBusy: () => busy,
    latest: () => latest,
    /** Tells when it has ended. @param {import("./api.js").Command} command */
    start: (command) => attend(ask("POST", route, command)),
  };
}
