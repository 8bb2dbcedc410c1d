// Inputs with their labels and hints.

import { fill, h, uniqueId } from "./dom.js";
import { capital, prose, title } from "./words.js";

/** @typedef {import("./catalogue.js").Parameter} Parameter */

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} help
 * @param {string} [note] stands beside the label: a flag, or bounds
 */
export function labelled(label, control, help, note) {
  const hint = h("p", { class: "hint", id: uniqueId() }, ...prose(capital(help)));
  control.id = uniqueId();
  control.setAttribute("aria-describedby", hint.id);
  const head = h(
    "div",
    { class: "head" },
    h("label", { for: control.id }, label),
    note && h("small", {}, note),
  );
  return h("div", { class: "field" }, head, control, hint);
}

/** @param {Parameters<typeof h>[1]} [attributes] */
export function input(attributes) {
  return h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
}

/**
 * @param {string[]} choices
 * @param {string} [blank] what the choice of nothing is called, if there is one
 */
export function menu(choices, blank) {
  const options = choices.map((value) => h("option", { value }, value));
  return h("select", {}, blank !== undefined && h("option", { value: "" }, blank), ...options);
}

/**
 * Radio buttons, of which the first is chosen.
 * @param {string} label
 * @param {"chips" | "tiles" | "tabs"} look
 * @param {{value: string, content: import("./dom.js").Child[]}[]} options
 */
export function radios(label, look, options) {
  const name = uniqueId();
  const inputs = options.map(({ value }, index) =>
    h("input", { type: "radio", name, value, checked: !index }),
  );
  const labels = options.map(({ content }, index) => h("label", {}, inputs[index], ...content));
  return {
    element: h("div", { class: `options as-${look}`, role: "radiogroup", "aria-label": label }, ...labels),
    get value() {
      return inputs.find((radio) => radio.checked)?.value ?? "";
    },
    set value(value) {
      inputs.forEach((radio) => (radio.checked = radio.value === value));
    },
  };
}

/**
 * Fields for parameters that depend on another choice: a format's, a damage's or a preset's. What was typed for a
 * name comes back with every choice that has it.
 */
export function parameterFields() {
  const element = h("div", { class: "grid" });
  /** @type {[string, HTMLInputElement | HTMLSelectElement][]} */
  let controls = [];
  /** @type {Map<string, string>} */
  let typed = new Map();

  function showTyped() {
    for (const [name, control] of controls) {
      control.value = typed.get(name) ?? "";
      // A menu that lacks the value would show no choice at all.
      if (!control.value) control.value = "";
    }
  }

  /** Those that were filled in. @returns {[string, string][]} */
  function values() {
    return controls.filter(([, { value }]) => value.trim()).map(([name, { value }]) => [name, value.trim()]);
  }

  return {
    element,
    values,
    /** @param {Parameter[]} parameters */
    show(parameters) {
      controls = parameters.map((parameter) => [parameter.name, parameterControl(parameter)]);
      controls.forEach(([name, control]) =>
        control.addEventListener("input", () => typed.set(name, control.value)),
      );
      const fields = parameters.map((parameter, index) =>
        labelled(
          parameter.label ?? title(parameter.name),
          controls[index][1],
          parameter.help,
          parameter.choices ? "" : parameter.bounds,
        ),
      );
      fill(element, ...fields);
      showTyped();
    },
    /** The values as `name=value`. */
    pairs: () => values().map((pair) => pair.join("=")),
    /** @param {string[]} pairs */
    setPairs(pairs) {
      typed = new Map(pairs.map((pair) => /** @type {[string, string]} */ (pair.split(/=(.*)/s, 2))));
      showTyped();
    },
  };
}

/** @param {Parameter} parameter */
function parameterControl({ choices, min, max, drawn, list, default: fallback }) {
  if (choices) return menu(choices, fallback === null ? "not stated" : `${fallback} (default)`);
  const placeholder = fallback ?? (drawn ? "from the seed" : "optional");
  if (min === undefined) return input({ placeholder, list });
  return input({ type: "number", min, max, placeholder });
}
