// What the ways to make fixtures share: a new folder for each run, a preview, and saving as a recipe.

import { ask, messageOf } from "../api.js";
import { bench } from "../bench.js";
import { input, labelled } from "../controls.js";
import { button, fill, h } from "../dom.js";
import { folder, lookAgain, withHome } from "../folder.js";
import { message } from "../message.js";
import { preview } from "../preview.js";

/** @typedef {import("../form.js").Form} Form */

/**
 * `generate` replaces nothing, so a folder that the user did not choose moves on to a free name.
 * @param {Form} form
 * @param {() => boolean} [isWanted]
 */
export function suggestedFolder(form, isWanted = () => true) {
  let suggested = "";
  const isChosen = () => (form.values("out")[0] ?? "") !== suggested;
  form.keep("suggested folder", { values: () => [suggested], set: ([kept]) => (suggested = kept) });
  return {
    /** The arguments that the window filled in, and that belong in no recipe. */
    unchosen: () => (isChosen() ? [] : ["out"]),
    renew() {
      if (!isChosen()) form.set("out", (suggested = isWanted() ? folder.unused : ""));
    },
  };
}

/**
 * @param {string} lane
 * @param {Form} form
 * @param {HTMLElement[]} fields
 */
export function generateBench(lane, form, fields) {
  const out = suggestedFolder(form);
  const saver = saveAsRecipe(form, out.unchosen, () => made.approve());
  const made = bench({
    lane,
    verb: "Generate",
    form,
    fields: [...fields, saver.element],
    preview: preview(form),
    prepare: out.renew,
  });
  made.element.addEventListener("input", saver.forget);
  return made;
}

/**
 * @param {Form} form
 * @param {() => string[]} unchosen
 * @param {() => Promise<unknown>} approve gives nothing if the form has an error
 */
function saveAsRecipe(form, unchosen, approve) {
  const name = input({ value: "recipe.yaml" });
  const status = h("p", { role: "status" });
  form.keep("recipe file", { values: () => [name.value], set: ([kept]) => (name.value = kept) });

  async function save() {
    fill(status);
    try {
      if (!(await approve())) throw new Error("Not saved: the form has an error. Mend that first.");
      const path = withHome(name.value);
      // Only a recipe is offered to be replaced. Saving refuses any other file, and says why.
      const earlier = await ask("POST", "recipe/load", path).catch(() => null);
      const replaces = earlier?.recipe ? earlier.sha256 : null;
      if (replaces && !confirm(`${path} exists. Replace it?`)) return;
      const command = form.command(...unchosen());
      const saved = await ask("POST", "recipe/of-command", { command, path, replaces });
      await lookAgain();
      const line = `${saved}${unchosen().length ? " --out DIR" : ""}`;
      status.className = "hint";
      fill(status, "Saved. These files are now also ", h("code", {}, line));
    } catch (error) {
      status.className = "problem";
      fill(status, ...message(messageOf(error), { command: "generate", form }));
    }
    status.scrollIntoView({ block: "nearest" });
  }

  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    save();
  });
  const field = labelled("Recipe file", name, "A recipe makes the same bytes again, here or in CI");
  const summary = h("summary", {}, "Save as a recipe");
  return {
    element: h("details", { class: "card" }, summary, field, button("Save recipe", save), status),
    /** What it said is no longer true of the form. */
    forget: () => fill(status),
  };
}
