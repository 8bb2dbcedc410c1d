// Fixtures, from a description, a preset or a recipe.

import { radios } from "../controls.js";
import { fill, h, heading } from "../dom.js";
import { folder } from "../folder.js";
import { dryRun } from "../preview.js";
import { filesBench } from "./make-files.js";
import { presetBench } from "./make-preset.js";
import { recipeBench } from "./make-recipe.js";

/** @returns {import("../route.js").Screen} */
export function makeScreen() {
  const source = radios("Make them from", "tabs", [
    { value: "files", content: ["Describe files"] },
    { value: "preset", content: ["Use a preset"] },
    { value: "recipe", content: ["Load a recipe"] },
  ]);
  /** @type {Record<string, {element: HTMLElement, enter: () => unknown}>} */
  const benches = { files: filesBench(), preset: presetBench(), recipe: recipeBench(openInForm) };
  const place = h("div");

  function show() {
    fill(place, benches[source.value].element);
    benches[source.value].enter();
  }

  /** @param {import("./make-recipe.js").Loaded} loaded */
  async function openInForm(loaded) {
    const files = await filled(loaded).catch(() => null);
    if (!files) throw new Error("The form cannot hold all that this recipe says; edit it here.");
    benches.files = files;
    source.value = "files";
    show();
    source.element.querySelector("input")?.focus();
  }

  source.element.addEventListener("input", show);
  const title = heading(
    "Make fixtures",
    "Files of an exact size, whole or broken, and a manifest of what to expect of each.",
  );
  return { element: h("div", {}, title, source.element, place), enter: show };
}

/**
 * A form that holds the recipe, or null. A recipe can say more than flags can, so the planned files are compared.
 * @param {import("./make-recipe.js").Loaded} loaded
 */
async function filled(loaded) {
  const files = filesBench();
  files.adopt({ ...loaded, recipe: { ...loaded.recipe, output: { dir: folder.unused } } });
  const fromRecipe = await planned(["generate", loaded.path, "--out", folder.unused]);
  if (fromRecipe !== (await planned(files.command().words))) return null;
  files.adopt(loaded);
  return files;
}

/** @param {string[]} words */
async function planned(words) {
  return JSON.stringify(JSON.parse((await dryRun("comparison", words))?.stdout ?? "").files);
}
