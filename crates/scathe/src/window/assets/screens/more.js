// The commands that have no tab of their own.

import { h, heading } from "../dom.js";
import { hashOf } from "../route.js";
import { commandBox } from "../terminal.js";
import { prose } from "../words.js";

/**
 * @param {import("../catalogue.js").Definition[]} commands
 * @returns {import("../route.js").Screen}
 */
export function moreScreen(commands) {
  const box = commandBox();
  box.show("scathe --help");
  const cards = commands.map(({ name, about }) =>
    h(
      "a",
      { class: "card", href: hashOf(name) },
      h("b", {}, name),
      h("span", { class: "hint" }, ...prose(about)),
    ),
  );
  const title = heading("More", "The other commands, each as a form.");
  return {
    element: h("div", { class: "stack" }, title, h("div", { class: "commands" }, ...cards), box.element),
  };
}
