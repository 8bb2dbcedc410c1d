// The buttons that start and cancel a command, its progress, and its result.

import { ask, follow, messageOf } from "./api.js";
import { button, fill, h } from "./dom.js";
import { lookAgain } from "./folder.js";
import { result } from "./result.js";
import { number, size } from "./words.js";

/** @typedef {import("./api.js").Run} Run */

/**
 * @param {string} lane
 * @param {string} verb what the button says
 * @param {(run: Run) => void} [ended]
 */
export function runner(lane, verb, ended) {
  const go = h("button", { class: "primary" }, verb);
  const cancel = button("Cancel", () => ask("DELETE", `runs/${lane}`).catch(fail), { hidden: true });
  const bar = h("progress", { "aria-label": "Progress" });
  const count = h("p", { class: "hint" });
  const gauge = h("div", { class: "gauge", hidden: true }, bar, count);
  const outcome = h("div", { role: "status" });
  let running = false;

  /** @param {unknown} error */
  function fail(error) {
    fill(outcome, h("p", { class: "problem" }, messageOf(error)));
  }

  /** @param {boolean} now */
  function setRunning(now) {
    running = now;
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

  /** @param {Promise<Run>} started */
  async function attend(started) {
    setRunning(true);
    showProgress({ progress: null, cancelled: false });
    fill(outcome);
    try {
      const run = await follow(lane, await started, showProgress);
      await lookAgain();
      if (!run) return;
      fill(outcome, result(run));
      ended?.(run);
    } catch (error) {
      fail(error);
    } finally {
      setRunning(false);
    }
  }

  // A run outlives the page that started it.
  ask("GET", `runs/${lane}`).then((run) => run && !running && attend(run), fail);

  return {
    element: h("div", { class: "runner" }, h("div", { class: "row" }, go, cancel), gauge, outcome),
    /** @param {import("./api.js").Command} command */
    start: (command) => running || attend(ask("POST", `runs/${lane}`, command)),
  };
}
