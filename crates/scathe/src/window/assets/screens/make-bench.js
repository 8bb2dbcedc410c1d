// What a description and a preset share: a new folder for each run, a preview, and saving as a recipe.

import { ask, messageOf } from "../api.js";
import { bench } from "../bench.js";
import { input, labelled } from "../controls.js";
import { button, fill, h } from "../dom.js";
import { folder, lookAgain } from "../folder.js";
import { preview } from "../preview.js";

/**
 * @param {string} lane
 * @param {ReturnType<typeof import("../form.js").commandForm>} form
 * @param {HTMLElement[]} fields
 */
export function generateBench(lane, form, fields) {
  let suggested = "";
  const { element, refresh } = bench({
    lane,
    verb: "Generate",
    fields: [...fields, saveAsRecipe(form.command)],
    command: form.command,
    preview: preview(),
    ended: () => suggestFolder() && refresh(),
  });

  /** `generate` replaces nothing, so a folder that the user did not choose moves on to a free name. */
  function suggestFolder() {
    const untouched = (form.values("out")[0] ?? "") === suggested;
    if (untouched) form.set("out", (suggested = folder.unused));
    return untouched;
  }

  function enter() {
    suggestFolder();
    refresh();
  }

  return { element, enter };
}

/** @param {() => import("../api.js").Command} command */
function saveAsRecipe(command) {
  const name = input({ value: "recipe.yaml" });
  const status = h("p", { role: "status" });

  async function save() {
    try {
      const text = await ask("POST", "recipe/of-command", command());
      await ask("POST", "recipe/save", { path: name.value, text });
      await lookAgain();
      status.className = "hint";
      fill(status, `Saved. These files are now also `, h("code", {}, `scathe generate ${name.value}`));
    } catch (error) {
      status.className = "problem";
      fill(status, messageOf(error));
    }
  }

  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    save();
  });
  const field = labelled("Recipe file", name, "A recipe makes the same bytes again, here or in CI");
  return h(
    "details",
    { class: "card" },
    h("summary", {}, "Save as a recipe"),
    field,
    button("Save recipe", save),
    status,
  );
}
