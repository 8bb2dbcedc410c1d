// A text area with line numbers.

import { labelled } from "./controls.js";
import { h } from "./dom.js";

/** @param {string} label */
export function textEditor(label) {
  const area = h("textarea", { class: "code", rows: 14, spellcheck: "false", wrap: "off" });
  const numbers = h("pre", { class: "line-numbers", "aria-hidden": "true" });
  const element = labelled(label, area, "");
  const frame = h("div", { class: "editor" }, numbers);
  area.replaceWith(frame);
  frame.append(area);

  function number() {
    numbers.textContent = area.value
      .split("\n")
      .map((_, index) => index + 1)
      .join("\n");
    numbers.scrollTop = area.scrollTop;
  }

  area.addEventListener("input", number);
  area.addEventListener("scroll", () => (numbers.scrollTop = area.scrollTop));
  number();
  return {
    element,
    get text() {
      return area.value;
    },
    set text(text) {
      area.value = text;
      number();
    },
    /** Selects a line, counted from 1. @param {number} line */
    select(line) {
      const lines = area.value.split("\n");
      const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
      area.focus();
      area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
      area.scrollTop = (line - 1) * parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 2;
    },
  };
}
