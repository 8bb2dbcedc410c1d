// A command's arguments as fields. A screen places those that matter most, and `rest` has all the others.

import { catalogue, named } from "./catalogue.js";
import { h } from "./dom.js";
import { argumentField, wordsFor } from "./fields.js";

/** @typedef {import("./fields.js").Field} Field */

/** @param {string} name such as `audit` or `recipe fmt` */
export function commandForm(name) {
  const definition = named(catalogue.commands, name);
  /** @type {Map<string, Field>} */
  const fields = new Map();

  /**
   * The element of an argument's field. While it is hidden, it adds nothing to the command.
   * @param {string} id
   * @param {Field} [own] replaces the usual one
   */
  function place(id, own) {
    const argument = definition.arguments.find((argument) => argument.id === id);
    if (!argument) throw new Error(`scathe ${name} has no ${id}`);
    const field = own ?? argumentField(argument);
    const { dataset } = field.element;
    if (argument.flag) dataset.flags = `${dataset.flags ?? ""} --${argument.flag}`.trim();
    fields.set(id, field);
    return field.element;
  }

  /** The fields not yet placed, folded under the headings of `--help`. @param {string[]} except */
  function rest(...except) {
    const left = definition.arguments.filter(({ id }) => !fields.has(id) && !except.includes(id));
    const headingOf = (/** @type {(typeof left)[0]} */ argument) => argument.heading ?? "More options";
    return [...new Set(left.map(headingOf))].map((heading) => {
      const placed = left.filter((argument) => headingOf(argument) === heading).map(({ id }) => place(id));
      return h(
        "details",
        { class: "card" },
        h("summary", {}, heading),
        h("div", { class: "grid" }, ...placed),
      );
    });
  }

  /** @param {string} id */
  function values(id) {
    const field = fields.get(id);
    return field && !field.element.hidden ? field.values() : [];
  }

  /**
   * @param {string} id
   * @param {string[]} values
   */
  function set(id, ...values) {
    fields.get(id)?.set?.(values);
  }

  /** @returns {import("./api.js").Command} */
  function command() {
    const ordinary = definition.arguments.filter(({ kind }) => kind !== "program");
    const ordered = [...ordinary.filter(({ flag }) => !flag), ...ordinary.filter(({ flag }) => flag)];
    const words = ordered.flatMap((argument) =>
      values(argument.id).flatMap((value) => wordsFor(argument, value)),
    );
    const program = definition.arguments.find(({ kind }) => kind === "program");
    return { words: [...name.split(" "), ...words], program: program && values(program.id)[0] };
  }

  return { definition, place, rest, values, set, command };
}
