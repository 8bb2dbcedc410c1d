// The buttons that start and cancel a command, its progress, and its result.

import { ask, follow, messageOf } from "./api.js";
import { button, fill, h } from "./dom.js";
import { evidenceAt, lookAgain } from "./folder.js";
import { message } from "./message.js";
import { result, superseded } from "./result.js";
import { forgetSlot, newSlot, slotOf } from "./slots.js";
import { number, size } from "./words.js";

/** @typedef {import("./api.js").Run} Run */

const WATCH_MS = 2000;

/**
 * @param {object} parts
 * @param {string} parts.lane
 * @param {string} parts.verb what the button says
 * @param {import("./form.js").Form} parts.form
 * @param {() => void} parts.changed is told when a run starts and when it has ended
 */
export function runner({ lane, verb, form, changed }) {
  const go = h("button", { class: "primary" }, verb);
  const cancel = button("Cancel", () => ask("DELETE", `runs/${slotOf(lane)}`).catch(fail), { hidden: true });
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

  /**
   * @param {string} slot
   * @param {Promise<Run> | Run} started
   */
  async function attend(slot, started) {
    const isWanted = () => slot === slotOf(lane);
    setBusy(true);
    showProgress({ progress: null, cancelled: false });
    fill(outcome);
    latest = null;
    try {
      const begun = await started;
      if (!isWanted()) return;
      latest = begun;
      if (begun.exit === null) changed();
      const ended = await follow(`runs/${slot}`, begun, (run) => {
        if (isWanted()) showProgress(run);
        return isWanted();
      });
      await lookAgain();
      if (!isWanted()) return;
      latest = ended;
      fill(outcome, ended && result(ended, form));
      if (ended?.evidence.some(({ state }) => state === "unfinished")) watch(ended);
    } catch (error) {
      if (!isWanted()) return;
      latest = null;
      fail(error);
    }
    setBusy(false);
    changed();
  }

  /** A terminal may go on with a stopped run while its result is in view. @param {Run} run */
  function watch(run) {
    const timer = setInterval(() => {
      if (run !== latest) clearInterval(timer);
      else if (outcome.isConnected && !document.hidden) catchUp();
    }, WATCH_MS);
  }

  /** A run outlives the page that started it, and its folder may have been resumed or replaced since. */
  async function catchUp() {
    const slot = slotOf(lane);
    if (slot && !busy && !latest) {
      /** @type {Run | null} */
      const run = await ask("GET", `runs/${slot}`).catch(fail);
      if (!run || busy || latest) return;
      const attended = attend(slot, run);
      if (run.exit !== null) await attended;
    }
    const run = latest;
    for (const left of run?.evidence ?? []) {
      if (!(await hasChanged(left)) || run !== latest) continue;
      dismiss();
      fill(outcome, superseded(left.path));
    }
  }

  /** Takes the result away. A run that has not ended goes on, and is then listed above the screen. */
  function dismiss() {
    forgetSlot(lane);
    latest = null;
    setBusy(false);
    fill(outcome);
  }

  /** Tells when it has ended. @param {import("./api.js").Command} command */
  function start(command) {
    const slot = newSlot(lane);
    return attend(slot, ask("POST", `runs/${slot}`, command));
  }

  return {
    element: h("div", { class: "runner" }, h("div", { class: "row" }, go, cancel), gauge),
    outcome,
    catchUp,
    dismiss,
    start,
    isBusy: () => busy,
    latest: () => latest,
  };
}

/** @param {import("./verdict.js").Standing} left a folder as a run left it */
async function hasChanged(left) {
  if (left.state === "unfinished") {
    const now = await ask("POST", "evidence", left.path).catch(() => left);
    return JSON.stringify(now) !== JSON.stringify(left);
  }
  // Looking at a sealed folder would read all of it, and the listing knows its plan.
  const listed = evidenceAt(left.path);
  return Boolean(listed && listed.plan_sha256 !== left.plan_sha256);
}
