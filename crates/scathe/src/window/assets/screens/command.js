// The screen of any command, drawn from its definition alone.

import { bench } from "../bench.js";
import { fill, h, heading, section } from "../dom.js";
import { folder } from "../folder.js";
import { commandForm } from "../form.js";
import { prose, title } from "../words.js";

/** A command with more arguments than this shows only the main ones unfolded. */
const FEW = 8;
const MAIN_FLAGS = ["url", "cases", "out"];

/**
 * @param {string} name
 * @returns {import("../route.js").Screen}
 */
export function commandScreen(name) {
  const form = commandForm(name);
  const { about, arguments: all } = form.definition;
  const positional = all.filter(({ flag }) => !flag).map(({ id }) => form.place(id));
  const flags = all.filter(
    ({ flag, required }) => flag && (all.length <= FEW || required || MAIN_FLAGS.includes(flag)),
  );
  positional.forEach((element) => element.classList.add("whole"));
  const programs = h("p", { class: "hint" });
  const main = h("div", { class: "grid" }, ...positional, ...flags.map(({ id }) => form.place(id)));

  /** Evidence may come from anyone, and some commands run what it names. */
  function showPrograms() {
    const named = folder.evidence.find(({ path }) => path === form.values("dir")[0])?.programs ?? [];
    fill(
      programs,
      named.length > 0 && "This evidence runs ",
      ...named.flatMap((line) => [h("code", {}, line), " "]),
    );
  }

  const { element, refresh } = bench({
    lane: name.replace(" ", "-"),
    verb: `Run ${name}`,
    fields: [section("What to run", main, programs), ...form.rest()],
    command: form.command,
  });
  element.addEventListener("input", showPrograms);
  return {
    element: h("div", {}, heading(title(name), ...prose(`${about}.`)), element),
    enter(values) {
      // Only paths and choices, so that no link can put a program in the form.
      all
        .filter(({ id, kind }) => ["path", "choice"].includes(kind) && id in values)
        .forEach(({ id }) => form.set(id, values[id]));
      showPrograms();
      refresh();
    },
  };
}
