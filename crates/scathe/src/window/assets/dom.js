// Builds elements. Strings always become text, never markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined>} [attributes] false and null are left out
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * It ignores the second half of a double click, which may land on a button that has just moved there.
 * @param {string} text
 * @param {() => unknown} press
 * @param {Record<string, string | boolean>} [attributes]
 */
export function button(text, press, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", (event) => event.detail > 1 || press());
  return element;
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function section(title, ...children) {
  return h("fieldset", { class: "card" }, h("legend", {}, title), ...children);
}

/** Tells the form around an element that a script changed what it holds. @param {Element} element */
export function changed(element) {
  element.dispatchEvent(new Event("input", { bubbles: true }));
}

let ids = 0;

export function uniqueId() {
  return `id-${++ids}`;
}

/**
 * A screen's title, which takes the focus when the screen is entered.
 * @param {string} title
 * @param {Child[]} about
 */
export function heading(title, ...about) {
  return h("hgroup", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "aside" }, ...about));
}
