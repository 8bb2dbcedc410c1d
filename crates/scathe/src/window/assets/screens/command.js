// The screen of any command, drawn from its definition alone.

import { bench } from "../bench.js";
import { changed, fill, h, heading, section } from "../dom.js";
import { evidenceAt } from "../folder.js";
import { commandForm } from "../form.js";
import { prose, title } from "../words.js";
import { anchorHelp } from "./verify.js";

/** A command with more arguments than this shows only the main ones unfolded. */
const FEW = 8;
const MAIN_FLAGS = ["url", "flow", "read", "io", "cases", "out"];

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
  const anchor = name === "verify" ? anchorHelp(form, main) : undefined;

  /** Evidence may come from anyone, and some commands run what it names. */
  function showPrograms() {
    const named = evidenceAt(form.values("dir")[0])?.programs ?? [];
    fill(
      programs,
      named.length > 0 && (/^https?:/.test(named[0]) ? "This evidence uploads to " : "This evidence runs "),
      ...named.flatMap((line) => [h("code", {}, line), " "]),
    );
  }

  const { element, enter, refresh, choices } = bench({
    lane: name.replace(" ", "-"),
    verb: `Run ${name}`,
    form,
    fields: [section("What to run", main, programs), ...form.rest()],
    objection: anchor?.objection,
  });
  main.addEventListener("input", () => {
    showPrograms();
    anchor?.update();
  });
  return {
    element: h("div", {}, heading(title(name), ...prose(`${about}.`)), element),
    refresh,
    async enter(values) {
      const isNewTask = all.some(({ id }) => values.has(id));
      if (isNewTask) choices.withdraw();
      for (const { id, kind } of all.filter(({ id }) => values.has(id))) {
        // A link can only empty a text, so that none can put a program in the form.
        const given = ["text", "program"].includes(kind) ? [] : values.getAll(id).filter(Boolean);
        form.set(id, ...given);
      }
      if (isNewTask) choices.tie();
      // A reload must not undo what is typed from here on.
      history.replaceState(null, "", location.hash.split("?")[0]);
      await enter(isNewTask);
      changed(main);
      if (values.has("focus")) form.focus(values.get("focus") ?? "");
    },
  };
}
