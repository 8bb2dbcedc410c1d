// The runs that this tab does not follow, such as those of a closed tab. Any of them can be cancelled from here.

import { ask, messageOf } from "./api.js";
import { button, fill, h } from "./dom.js";
import { message } from "./message.js";
import { laneOf } from "./slots.js";

const POLL_MS = 1500;

export function runsElsewhere() {
  const element = h("aside", { class: "elsewhere", "aria-label": "Other runs" });
  let shown = "";

  /** @param {{slot: string, line: string}} run */
  function row({ slot, line }) {
    const cancel = button("Cancel that run", () => ask("DELETE", `runs/${slot}`).catch(fail));
    const words = h("span", {}, "Also running in this window: ", h("code", {}, line));
    return h("p", { class: "caution" }, words, cancel);
  }

  /** @param {unknown} error */
  function fail(error) {
    fill(element, h("p", { class: "problem" }, ...message(messageOf(error))));
  }

  async function look() {
    /** @type {{slot: string, line: string}[]} */
    const running = await ask("GET", "runs");
    const others = running.filter(({ slot }) => !laneOf(slot));
    // Drawing the same again would take the keyboard's focus.
    if (shown !== JSON.stringify(others)) fill(element, ...others.map(row));
    shown = JSON.stringify(others);
    setTimeout(() => look().catch(fail), POLL_MS);
  }

  look().catch(fail);
  return element;
}
