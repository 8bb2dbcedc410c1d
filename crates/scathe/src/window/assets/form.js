// A command's arguments as fields. A screen places those that matter most, and `rest` has all the others.

import { catalogue, named } from "./catalogue.js";
import { h } from "./dom.js";
import { argumentField, wordsFor } from "./fields.js";

/** @typedef {import("./fields.js").Field} Field */
/** @typedef {ReturnType<typeof commandForm>} Form */
/** @typedef {Record<string, string[]>} State all that a form holds */

/** @param {string} name such as `audit` or `recipe fmt` */
export function commandForm(name) {
  const definition = named(catalogue.commands, name);
  /** @type {Map<string, Field>} */
  const fields = new Map();
  /** The fields, and what else belongs to the state. @type {Map<string, Omit<Field, "element">>} */
  const kept = new Map();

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
    keep(id, field);
    return field.element;
  }

  /**
   * Makes something a part of the state.
   * @param {string} id
   * @param {Omit<Field, "element">} part
   */
  function keep(id, part) {
    kept.set(id, part);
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

  /** @param {string} id */
  function inputs(id) {
    return [...(fields.get(id)?.element.querySelectorAll("input") ?? [])];
  }

  /**
   * A value is never put out of sight.
   * @param {string} id
   * @param {string[]} values
   */
  function set(id, ...values) {
    kept.get(id)?.set?.(values);
    if (values.length) unfold(id);
  }

  /** @returns {State} */
  function state() {
    return Object.fromEntries([...kept].map(([id, part]) => [id, part.values()]));
  }

  /** @param {State} state */
  function restore(state) {
    for (const id of kept.keys()) if (id in state) set(id, ...state[id]);
  }

  /** @param {string} id */
  function unfold(id) {
    fields.get(id)?.element.closest("details")?.setAttribute("open", "");
  }

  /** @param {string} id */
  function focus(id) {
    const element = fields.get(id)?.element;
    unfold(id);
    element?.scrollIntoView({ block: "center" });
    /** @type {HTMLElement | null | undefined} */ (element?.querySelector("input, select, button"))?.focus();
  }

  /** What the command works on: its first positional argument. */
  function subject() {
    const first = definition.arguments.find(({ flag }) => !flag);
    const [value] = first ? values(first.id) : [];
    return first && value ? wordsFor(first, value)[0] : undefined;
  }

  /**
   * @param {string[]} without arguments to leave out
   * @returns {import("./api.js").Command}
   */
  function command(...without) {
    const ordinary = definition.arguments.filter(
      ({ id, kind }) => kind !== "program" && !without.includes(id),
    );
    const ordered = [...ordinary.filter(({ flag }) => !flag), ...ordinary.filter(({ flag }) => flag)];
    const words = ordered.flatMap((argument) =>
      values(argument.id).flatMap((value) => wordsFor(argument, value)),
    );
    const program = definition.arguments.find(({ kind }) => kind === "program");
    return { words: [...name.split(" "), ...words], program: program && values(program.id)[0] };
  }

  return {
    definition,
    place,
    keep,
    rest,
    values,
    inputs,
    set,
    state,
    restore,
    unfold,
    focus,
    subject,
    command,
  };
}
