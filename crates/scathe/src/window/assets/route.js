// The part of the address after `#` names a screen, and values for its fields. It can put no program in a form.

import { h } from "./dom.js";

/**
 * @typedef {object} Screen
 * @property {HTMLElement} element
 * @property {(values: URLSearchParams) => unknown} [enter] is called each time that it is shown
 * @property {() => unknown} [refresh] is called when the folder may have changed
 */

/**
 * @param {string} screen
 * @param {Record<string, string> | string[][]} [values]
 */
export function hashOf(screen, values) {
  return `#${screen.replace(" ", "/")}${values ? `?${new URLSearchParams(values)}` : ""}`;
}

/**
 * A link that looks like a button.
 * @param {string} text
 * @param {string} screen
 * @param {Record<string, string> | string[][]} [values]
 */
export function link(text, screen, values) {
  return h("a", { class: "button", href: hashOf(screen, values) }, text);
}

export function current() {
  const [screen, query] = location.hash.slice(1).split("?");
  return { name: screen.replace("/", " "), values: new URLSearchParams(query) };
}
