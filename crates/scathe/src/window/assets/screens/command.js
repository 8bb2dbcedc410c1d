// The screen of any command, drawn from its definition alone.

import { bench } from "../bench.js";
import { changed, fill, h, heading, section } from "../dom.js";
import { evidenceAt, evidenceIn, suggestFilesIn } from "../folder.js";
import { commandForm } from "../form.js";
import { examples, mainFlags } from "../layouts.js";
import { prose, title } from "../words.js";
import { anchorHelp } from "./verify.js";

/**
 * @param {string} name
 * @returns {import("../route.js").Screen}
 */
export function commandScreen(name) {
  const form = commandForm(name);
  const { about, arguments: all } = form.definition;
  const positional = all.filter(({ flag }) => !flag).map(({ id }) => form.place(id));
  const flags = mainFlags(form.definition).map(({ id }) => form.place(id));
  positional.forEach((element) => element.classList.add("whole"));
  const programs = h("p", { class: "hint" });
  const main = h("div", { class: "grid" }, ...positional, ...flags);
  const anchor = name === "verify" ? anchorHelp(form, main) : undefined;

  /** Evidence may come from anyone, and some commands run what it names. */
  function showPrograms() {
    const named = [...new Set(evidenceIn(form.values("dir")[0]).flatMap(({ programs }) => programs))];
    fill(
      programs,
      named.length > 0 && (/^https?:/.test(named[0]) ? "This evidence uploads to " : "This evidence runs "),
      ...named.flatMap((line) => [h("code", {}, line), " "]),
    );
  }

  function showExamples() {
    for (const [id, example] of Object.entries(examples(form))) {
      for (const input of form.inputs(id)) input.placeholder = `such as: ${example}`;
    }
  }

  /** A finding's button runs it at once, but not a stranger's program before the form has shown that. */
  function startReplay() {
    const evidence = evidenceAt(form.values("dir")[0]);
    if (evidence && evidence.anchor === evidence.plan_sha256) element.requestSubmit();
    else /** @type {HTMLElement | null} */ (element.querySelector(".primary"))?.focus();
  }

  const { element, enter, choices } = bench({
    lane: name.replace(" ", "-"),
    verb: `Run ${name}`,
    form,
    fields: [section("What to run", main, programs), ...form.rest()],
    objection: anchor?.objection,
  });
  main.addEventListener("input", () => {
    showPrograms();
    showExamples();
    suggestFilesIn(form.subject());
    anchor?.update();
  });
  return {
    element: h("div", {}, heading(title(name), ...prose(`${about}.`)), element),
    refresh: () => enter(),
    async enter(values) {
      const isNewTask = all.some(({ id }) => values.has(id));
      if (isNewTask) choices.withdraw();
      for (const { id, kind } of all.filter(({ id }) => values.has(id))) {
        // But for a case's id, a link can only empty a text, so that none can put a program in the form.
        const isBarred = ["text", "program"].includes(kind) && id !== "case";
        form.set(id, ...(isBarred ? [] : values.getAll(id).filter(Boolean)));
      }
      if (isNewTask) choices.tie();
      // A reload must not undo what is typed from here on.
      history.replaceState(null, "", location.hash.split("?")[0]);
      await enter(isNewTask);
      changed(main);
      if (values.has("focus")) form.focus(values.get("focus") ?? "");
      if (name === "replay" && values.has("start")) startReplay();
    },
  };
}
