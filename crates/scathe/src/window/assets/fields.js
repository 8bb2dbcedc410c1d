// The field for one argument of a command, and the words that it adds to the command.

import { damageChain } from "./chain.js";
import { input, labelled, menu } from "./controls.js";
import { h } from "./dom.js";
import { suggestionsFor, withHome } from "./folder.js";
import { prose, title } from "./words.js";

/** @typedef {import("./catalogue.js").Argument} Argument */

/**
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {() => string[]} values one for each time that the argument is given
 * @property {(values: string[]) => void} [set]
 */

/** Labels for the arguments whose names are too terse. @type {Record<string, string>} */
const LABELS = {
  command: "Program",
  dir: "Evidence folder",
  dirs: "Evidence folders",
  fasta: "FASTA",
  http: "Make downloads fail",
  io: "Make calls fail",
  json: "JSON",
  out: "Save to",
  "plan-sha256": "Plan SHA-256",
  run: "List of audits",
  set: "Settings",
  url: "URL",
  yes: "Really remove",
};

/**
 * @param {Argument} argument
 * @returns {Field}
 */
export function argumentField(argument) {
  if (argument.id === "damage" && argument.repeats) return chainField(argument);
  if (argument.kind === "switch") return switchField(argument);
  if (argument.kind === "choice" && argument.repeats) return tickList(argument);
  if (argument.repeats && !argument.commas && argument.kind !== "program") return growingList(argument);
  const control = controlFor(argument);
  const element = withLabel(argument, control);
  // A command needs the room.
  element.classList.toggle("whole", ["read", "serve", "ready"].includes(argument.id));
  return {
    element,
    values: () => (control.value ? [control.value] : []),
    set: ([value = ""]) => (control.value = value),
  };
}

/**
 * @param {Argument} argument
 * @param {string} typed
 */
export function wordsFor({ flag, kind }, typed) {
  if (kind === "switch") return [`--${flag}`];
  const value = kind === "path" ? withHome(typed) : typed;
  const dashed = value.startsWith("-");
  if (!flag) return [dashed && kind === "path" ? `./${value}` : value];
  return dashed ? [`--${flag}=${value}`] : [`--${flag}`, value];
}

/** @param {Argument} argument */
export function labelOf({ id, flag }) {
  return LABELS[flag ?? id] ?? title(flag ?? id);
}

/** Help ends with a default that clap does not know. @param {Argument} argument */
function helpOf(argument) {
  const [, help, stated] = argument.help.match(/^(.*?)(?: \[default: (.*)\])?$/s) ?? [];
  return { help, fallback: stated ?? argument.default };
}

/** @param {Argument} argument */
function controlFor(argument) {
  const { kind, required } = argument;
  const { fallback } = helpOf(argument);
  if (kind === "choice") return menu(argument.choices, fallback ? `${fallback} (default)` : "not stated");
  if (kind === "program") return input({ class: "code" });
  return input({ required, placeholder: fallback, list: kind === "path" && suggestionsFor(argument.id) });
}

/**
 * @param {Argument} argument
 * @param {HTMLElement} control
 */
function withLabel(argument, control) {
  const { help, fallback } = helpOf(argument);
  // A long default does not fit its placeholder.
  const hint = fallback.length > 24 ? `${help}. Default: ${fallback}` : help;
  return labelled(labelOf(argument), control, hint, argument.flag ? `--${argument.flag}` : undefined);
}

/**
 * @param {Argument} argument
 * @returns {Field}
 */
function switchField(argument) {
  const box = h("input", { type: "checkbox" });
  const element = withLabel(argument, box);
  element.classList.add("switch");
  return {
    element,
    values: () => (box.checked ? ["on"] : []),
    set: (values) => (box.checked = values.length > 0),
  };
}

/**
 * @param {Argument} argument
 * @returns {Field}
 */
function tickList(argument) {
  const boxes = argument.choices.map((value) => h("input", { type: "checkbox", value }));
  const element = group(
    argument,
    h("div", { class: "options as-chips" }, ...boxes.map((box) => h("label", {}, box, box.value))),
  );
  const values = () => {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    return argument.commas && ticked.length ? [ticked.join(",")] : ticked;
  };
  const set = (/** @type {string[]} */ given) => {
    const ticked = given.flatMap((value) => value.split(","));
    boxes.forEach((box) => (box.checked = ticked.includes(box.value)));
  };
  return { element, values, set };
}

/**
 * @param {Argument} argument
 * @returns {Field}
 */
function chainField(argument) {
  const chain = damageChain(argument.choices);
  return { ...chain, element: group(argument, chain.element) };
}

/**
 * @param {Argument} argument
 * @param {HTMLElement} controls
 */
function group(argument, controls) {
  const hint = h("p", { class: "hint" }, ...prose(argument.help));
  return h("fieldset", { class: "field whole" }, h("legend", {}, labelOf(argument)), controls, hint);
}

/**
 * Always ends in an empty input, for one more.
 * @param {Argument} argument
 * @returns {Field}
 */
function growingList(argument) {
  const controls = [controlFor(argument)];
  const element = withLabel(argument, controls[0]);

  function grow() {
    const last = controls[controls.length - 1];
    if (!last.value) return;
    const next = controlFor({ ...argument, required: false });
    next.ariaLabel = `${labelOf(argument)} ${controls.push(next)}`;
    last.after(next);
  }

  /** @param {string[]} values */
  function set(values) {
    controls.splice(1).forEach((control) => control.remove());
    controls[0].value = "";
    for (const value of values) {
      controls[controls.length - 1].value = value;
      grow();
    }
  }

  element.addEventListener("input", grow);
  return { element, values: () => controls.map((control) => control.value).filter(Boolean), set };
}
