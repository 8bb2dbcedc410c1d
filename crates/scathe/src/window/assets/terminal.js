// Shows a command as one would type it.

import { button, fill, h } from "./dom.js";

const CAPTION = "The same in a terminal";
const COPIED_MS = 1500;

export function commandBox() {
  const line = h("pre", { class: "command", "aria-label": CAPTION });
  const caption = h("span", {}, CAPTION);
  const copy = button("Copy", copyLine, { "aria-live": "polite" });

  async function copyLine() {
    const copied = navigator.clipboard.writeText(line.textContent ?? "");
    copy.textContent = await copied.then(() => "Copied").catch(() => "Not allowed");
    setTimeout(() => (copy.textContent = "Copy"), COPIED_MS);
  }

  return {
    element: h("div", { class: "terminal" }, h("p", {}, caption, copy), line),
    /** Lines break between arguments, and not inside a flag or before its value. @param {string} text */
    show(text, title = CAPTION) {
      caption.textContent = title;
      const parts = [...text.matchAll(/(--[\w-]+)?((?: (?!--))?[^ ]*)( ?)/g)].filter(([whole]) => whole);
      fill(
        line,
        ...parts.flatMap(([, flag, rest, space]) => [h("b", {}, flag && h("i", {}, flag), rest), space]),
      );
    },
  };
}
