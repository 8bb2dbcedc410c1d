// Fixtures from a recipe file, which is edited as text so that its comments stay.

import { ask, messageOf } from "../api.js";
import { bench } from "../bench.js";
import { labelled } from "../controls.js";
import { button, fill, h, section } from "../dom.js";
import { folder, lookAgain } from "../folder.js";
import { commandForm } from "../form.js";
import { preview } from "../preview.js";

/**
 * @typedef {object} Loaded
 * @property {string} path
 * @property {string} text
 * @property {string} sha256
 * @property {any} recipe its values, or null if it has faults
 * @property {string | null} seed
 */

/** @param {(loaded: Loaded) => Promise<void>} openInForm */
export function recipeBench(openInForm) {
  const form = commandForm("generate");
  const picker = form.place("recipe");
  const editor = h("textarea", { class: "code", rows: 16, spellcheck: "false", wrap: "off" });
  const status = h("p", { role: "status" });
  const toForm = button("Open in the form", () => attempt(async () => loaded && openInForm(loaded)), {
    hidden: true,
  });
  const path = () => form.values("recipe")[0] ?? "";
  /** @type {Loaded | undefined} */
  let loaded;
  /** The editor's content when it last matched a file. */
  let saved = "";

  /** @param {() => Promise<string | void>} work */
  async function attempt(work) {
    const [look, message] = await work().then(
      (done) => ["hint", done ?? ""],
      (error) => ["problem", messageOf(error)],
    );
    status.className = look;
    fill(status, message);
    refresh();
  }

  /** @param {Loaded} recipe */
  function show(recipe) {
    loaded = recipe;
    editor.value = recipe.text;
    saved = editor.value;
  }

  async function load() {
    if (editor.value !== saved && !confirm("Drop the changes that are not saved?")) return;
    show(await ask("POST", "recipe/load", path()));
    return `Loaded ${loaded?.path}.`;
  }

  async function save() {
    const replaces = loaded?.path === path() ? loaded.sha256 : null;
    show(await ask("POST", "recipe/save", { path: path(), text: editor.value, replaces }));
    await lookAgain();
    return `Saved ${loaded?.path}.`;
  }

  function objection() {
    toForm.hidden = editor.value !== saved || loaded?.recipe?.targets.length !== 1;
    if (editor.value !== saved) return "Save the recipe first, since the command reads the file.";
    return loaded && loaded.path !== path()
      ? "Load this recipe, or save the text under its name."
      : undefined;
  }

  const buttons = [
    button("Load recipe", () => attempt(load)),
    button("Save recipe", () => attempt(save)),
    toForm,
  ];
  const { element, refresh } = bench({
    lane: "generate-recipe",
    verb: "Generate",
    fields: [
      section(
        "Load and edit",
        picker,
        labelled("Text", editor, ""),
        h("div", { class: "row" }, ...buttons),
        status,
      ),
      section("Output", h("div", { class: "grid" }, form.place("out"), form.place("seed"))),
      ...form.rest("preset", "limit", "spread"),
    ],
    command: form.command,
    objection,
    preview: preview(),
  });
  picker.querySelector("input")?.setAttribute("required", "");
  picker.addEventListener(
    "input",
    () => editor.value === saved && folder.recipes.includes(path()) && attempt(load),
  );
  return { element, enter: refresh };
}
