// Fixtures, from a description, a preset or a recipe.

import { ask } from "../api.js";
import { radios } from "../controls.js";
import { changed, fill, h, heading } from "../dom.js";
import { folder } from "../folder.js";
import { recall, remember } from "../memory.js";
import { dryRun } from "../preview.js";
import { generateBench } from "./make-bench.js";
import { filesForm, stateOfRecipe } from "./make-files.js";
import { presetBench } from "./make-preset.js";
import { recipeBench } from "./make-recipe.js";

/** @typedef {import("../api.js").Command} Command */

/** @returns {import("../route.js").Screen} */
export function makeScreen() {
  const source = radios("Make them from", "tabs", [
    { value: "files", content: ["Describe files"] },
    { value: "preset", content: ["Use a preset"] },
    { value: "recipe", content: ["Load a recipe"] },
  ]);
  const { form, fields } = filesForm();
  const described = () => JSON.stringify(form.command("out"));
  const blank = described();
  /** @type {Record<string, ReturnType<typeof recipeBench>>} */
  const benches = {
    files: generateBench("generate", form, fields),
    preset: presetBench(),
    recipe: recipeBench(openInForm),
  };
  const place = h("div");

  function show() {
    remember("source", source.value);
    fill(place, benches[source.value].element);
    return benches[source.value].enter();
  }

  /**
   * @param {Command} command
   * @param {string} path
   */
  async function openInForm(command, path) {
    const filled = await formOf(command, path);
    const isLoss = ![blank, JSON.stringify(filled.command("out"))].includes(described());
    if (isLoss && !confirm("“Describe files” is filled in. Replace what it holds with this recipe?")) return;
    const { out, ...others } = filled.state();
    form.restore(out.length ? { ...others, out } : others);
    source.value = "files";
    await show();
    changed(benches.files.element);
    source.element.querySelector("input")?.focus();
  }

  source.value = recall("source") ?? "files";
  source.element.addEventListener("input", show);
  const title = heading(
    "Make fixtures",
    "Files of an exact size, whole or broken, and a manifest of what to expect of each.",
  );
  return {
    element: h("div", {}, title, source.element, place),
    async enter(values) {
      const focus = values.get("focus");
      if (focus) source.value = "files";
      await show();
      if (focus) form.focus(focus);
    },
    refresh: () => benches[source.value].refresh(),
  };
}

/**
 * A form that makes what a recipe's command makes. A recipe can say more than flags can, so the plans are compared.
 * @param {Command} command
 * @param {string} path
 */
async function formOf(command, path) {
  const refusal = (why = "") =>
    new Error(`The form cannot hold all that this recipe says${why}; edit it here.`);
  const values = await ask("POST", "recipe/values", command);
  const { manifest = "manifest.json" } = values.recipe.output ?? {};
  if (manifest !== "manifest.json") throw refusal(`, such as the manifest's name ${manifest}`);
  const { form } = filesForm();
  try {
    form.restore(stateOfRecipe(values, path));
  } catch {
    throw refusal();
  }
  const wanted = await planned(command);
  if (!wanted || wanted !== (await planned(form.command()))) throw refusal();
  return form;
}

/** The files, as planned for a folder in which nothing is in their way. @param {Command} command */
async function planned(command) {
  const others = command.words.filter((word, index, words) => ![word, words[index - 1]].includes("--out"));
  const run = await dryRun("comparison", { ...command, words: [...others, "--out", folder.unused] });
  return run?.exit === 0 && JSON.stringify(JSON.parse(run.stdout).files);
}
