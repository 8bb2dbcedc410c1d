// Advice, errors and notes in the window's words: a link to the form's field where a terminal names a flag.

import { catalogue } from "./catalogue.js";
import { h } from "./dom.js";
import { labelOf } from "./fields.js";
import { hashOf } from "./route.js";
import { capital } from "./words.js";

/** @typedef {import("./catalogue.js").Argument} Argument */
/** @typedef {import("./dom.js").Child} Child */

/**
 * @typedef {object} Mention
 * @property {string} name such as `--decoder`, or the id of a positional argument
 * @property {string | null} [argument] what follows it in a terminal
 * @property {string | null} [value] what its field should hold
 * @property {string | null} [verb] the terminal's word, if the sentence asks for the flag
 * @property {string | null} [command] the one that has it, if that is not the place's
 */

/**
 * @typedef {object} Part of a message, as `scathe_text::Part`. It has one of these.
 * @property {string} [text]
 * @property {string} [code]
 * @property {string} [command]
 * @property {string} [announcement]
 * @property {Mention} [flag]
 * @property {{typed: string, value: string | null}} [program]
 * @property {{value: string}} [example]
 * @property {{path: string, number: number}} [line]
 */

/**
 * @typedef {object} Place where a message is shown
 * @property {string} command the one whose flags it names
 * @property {import("./form.js").Form} [form] the form on the screen
 * @property {boolean} [unfolds] whether to open the section of each field that is named
 */

/**
 * @param {Part[] | string} parts
 * @param {Place} [place] without it, there are no links
 * @returns {Child[]}
 */
export function message(parts, place) {
  return typeof parts === "string" ? [parts] : parts.flatMap((part) => shown(part, place));
}

/**
 * Several messages as one, each on its own line.
 * @param {Part[][]} messages
 * @returns {Part[]}
 */
export function lines(messages) {
  return messages.flatMap((parts, index) => (index ? [{ text: "\n" }, ...parts] : parts));
}

/**
 * @param {Part} part
 * @param {Place} [place]
 * @returns {Child[]}
 */
function shown({ text, code, command, announcement, flag, program, example, line }, place) {
  if (flag) return ofFlag(flag, place);
  if (line) return [`${line.path}:${line.number}`];
  if (program) {
    const field = argumentsOf(place).find(({ kind }) => kind === "program");
    return field && place ? asField(field, "pass", program.value, place) : [program.typed];
  }
  return [text ?? announcement ?? h("code", {}, code ?? command ?? example?.value)];
}

/**
 * @param {Mention} mention
 * @param {Place} [here]
 */
function ofFlag({ name, argument, value, verb, command }, here) {
  const place = here && command ? { ...here, command } : here;
  const field = argumentsOf(place).find(({ id, flag }) => name === (flag ? `--${flag}` : id));
  if (field && place) return asField(field, verb, value, place);
  const typed = [command && `scathe ${command}`, name, argument].filter(Boolean).join(" ");
  return [verb && `${verb} `, h("code", {}, typed), catalogue.withheld.includes(name) && " (in a terminal)"];
}

/** @param {Place} [place] */
function argumentsOf(place) {
  return catalogue.commands.find(({ name }) => name === place?.command)?.arguments ?? [];
}

/**
 * @param {Argument} field
 * @param {Mention["verb"]} verb
 * @param {Mention["value"]} value
 * @param {Place} place
 * @returns {Child[]}
 */
function asField(field, verb, value, place) {
  const action = field.kind === "switch" ? "tick" : value ? "set" : "fill in";
  const opening = verb && `${verb === capital(verb) ? capital(action) : action} `;
  const ending = value ? [verb ? " to " : " set to ", h("code", {}, value)] : [];
  return [opening, fieldLink(field, place), ...ending];
}

/**
 * @param {Argument} argument
 * @param {Place} place
 */
function fieldLink(argument, { command, form, unfolds }) {
  const href = hashOf(command, { focus: argument.id });
  const link = h("a", { class: "field-name", href }, labelOf(argument));
  if (form?.definition.name !== command) return link;
  if (unfolds) form.unfold(argument.id);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    form.focus(argument.id);
  });
  return link;
}
