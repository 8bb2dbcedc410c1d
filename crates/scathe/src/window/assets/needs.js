// Fields for what a command takes from the environment: the credentials that evidence does not hold.

import { input, labelled } from "./controls.js";
import { h, section } from "./dom.js";
import { withHome } from "./folder.js";

/** @typedef {{variable: string, label: string, help: string, is_secret: boolean}} Need */

export function needFields() {
  const grid = h("div", { class: "grid" });
  const hint = h("p", { class: "hint" }, "These are never stored, so each run needs them again.");
  const element = section("Credentials", hint, grid);
  /** @type {Map<string, {control: HTMLInputElement, field: HTMLElement}>} */
  const shown = new Map();
  /** @type {string | undefined} */
  let subject;
  element.hidden = true;

  return {
    element,
    /**
     * @param {Need[]} needs
     * @param {string | undefined} of what they are for. One check's credentials are not offered to another's server
     */
    show(needs, of) {
      for (const [variable, { field }] of shown) {
        if (of === subject && needs.some((need) => need.variable === variable)) continue;
        field.remove();
        shown.delete(variable);
      }
      subject = of;
      for (const { variable, label, help, is_secret } of needs) {
        if (shown.has(variable)) continue;
        const control = input({ required: true, type: is_secret && "password", list: !is_secret && "files" });
        const field = grid.appendChild(labelled(label, control, help));
        shown.set(variable, { control, field });
      }
      element.hidden = needs.length === 0;
    },
    /** @param {string | undefined} of */
    values(of) {
      const filled = [...shown].filter(([, { control }]) => control.value && of === subject);
      return Object.fromEntries(filled.map(([variable, { control }]) => [variable, typed(control)]));
    },
  };
}

/** What is no secret is a path. @param {HTMLInputElement} control */
function typed({ type, value }) {
  return type === "password" ? value : withHome(value);
}
