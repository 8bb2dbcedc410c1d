// Fixtures from a recipe file, which is edited as text so that its comments stay.

import { ask, messageOf } from "../api.js";
import { bench } from "../bench.js";
import { button, fill, h, section } from "../dom.js";
import { textEditor } from "../editor.js";
import { folder, lookAgain, tidy } from "../folder.js";
import { commandForm } from "../form.js";
import { message } from "../message.js";
import { preview } from "../preview.js";
import { suggestedFolder } from "./make-bench.js";

/**
 * @typedef {object} Loaded
 * @property {string} path
 * @property {string} text
 * @property {string} sha256
 * @property {import("../message.js").Part[] | null} faults
 * @property {any} recipe its values, or null if it has faults
 */

/** @param {(command: import("../api.js").Command, path: string) => Promise<void>} openInForm */
export function recipeBench(openInForm) {
  const form = commandForm("generate");
  const picker = form.place("recipe");
  const editor = textEditor("Text");
  const status = h("div", { role: "status" });
  const open = () => openInForm(command(...out.unchosen()), path());
  const toForm = button("Open in the form", () => attempt(open));
  const out = suggestedFolder(form, () => !loaded?.recipe?.output?.dir);
  const path = () => form.subject() ?? "";
  /** @type {Loaded | null} */
  let loaded = null;
  // A text area turns every line ending into a line feed.
  const isEdited = () => editor.text !== (loaded?.text.replace(/\r\n?/g, "\n") ?? "");
  form.keep("editor", {
    values: () => [editor.text, JSON.stringify(loaded)],
    set([text, file]) {
      editor.text = text;
      loaded = JSON.parse(file);
    },
  });

  /** With its hash, the recipe runs only as the editor shows it. @param {string[]} without */
  function command(...without) {
    return { ...form.command(...without), recipe_sha256: loaded?.sha256 };
  }

  /** @param {() => Promise<string | void>} work */
  async function attempt(work) {
    const said = await work().then(
      (done) => h("p", { class: "hint" }, done ?? ""),
      (error) => h("p", { class: "problem" }, ...messageOf(error).flatMap(fault)),
    );
    fill(status, said);
    status.scrollIntoView({ block: "nearest" });
    refresh();
  }

  /** A fault that names a line leads to it. @param {import("../message.js").Part} part */
  function fault(part) {
    if (!part.line) return message([part]);
    const { number } = part.line;
    return [button(`Line ${number}`, () => editor.select(number), { class: "field-name" })];
  }

  /** @param {Loaded} recipe */
  function show(recipe) {
    loaded = recipe;
    editor.text = recipe.text;
    out.renew();
  }

  async function load() {
    if (isEdited() && !confirm("Drop the changes that are not saved?")) return;
    const text = editor.text;
    /** @type {Loaded} */
    const recipe = await ask("POST", "recipe/load", path());
    if (recipe.path !== path() || text !== editor.text) return;
    show(recipe);
    if (recipe.faults) throw new Error("The recipe has faults.", { cause: recipe.faults });
    return `Loaded ${recipe.path}.`;
  }

  async function save() {
    const replaces = loaded?.path === path() ? loaded.sha256 : null;
    // The editor is left alone, since more may have been typed meanwhile.
    loaded = await ask("POST", "recipe/save", { path: path(), text: editor.text, replaces });
    await lookAgain();
    out.renew();
    return `Saved ${loaded?.path}.`;
  }

  function objection() {
    if (isEdited()) return "Save the recipe first, since the command reads the file.";
    if (!loaded) return "Press “Load recipe” first, to see what it makes.";
    return loaded.path === path() ? undefined : "Load this recipe, or save the text under its name.";
  }

  const buttons = [
    button("Load recipe", () => attempt(load)),
    button("Save recipe", () => attempt(save)),
    toForm,
  ];
  const { element, enter, refresh } = bench({
    lane: "generate-recipe",
    verb: "Generate",
    form,
    fields: [
      section("Load and edit", picker, h("div", { class: "row" }, ...buttons), status, editor.element),
      section("Output", h("div", { class: "grid" }, form.place("out"), form.place("seed"))),
      ...form.rest("preset", "limit", "spread"),
    ],
    command,
    objection,
    preview: preview(form),
    prepare: out.renew,
    shown: (canRun) => (toForm.hidden = !canRun || loaded?.recipe?.targets.length !== 1),
  });
  toForm.hidden = true;
  picker.querySelector("input")?.setAttribute("required", "");
  picker.addEventListener("input", () => {
    fill(status);
    if (!isEdited() && folder.recipes.includes(tidy(path()))) attempt(load);
  });
  // Faults stay, to be mended one by one.
  editor.element.addEventListener("input", () => status.querySelector(".hint")?.remove());
  return { element, enter, refresh };
}
