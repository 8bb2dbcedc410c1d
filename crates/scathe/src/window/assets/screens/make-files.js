// Fixtures from flags: a format, a size, settings and a chain of damages.

import { catalogue, named } from "../catalogue.js";
import { damageChain } from "../chain.js";
import { labelled, parameterFields, radios } from "../controls.js";
import { h, section } from "../dom.js";
import { commandForm } from "../form.js";
import { capital, counted } from "../words.js";
import { generateBench } from "./make-bench.js";

/** The arguments of which exactly one is given. */
const SIZINGS = { size: "Exact size", size_range: "Range", boundary: "Boundary" };

export function filesBench() {
  const form = commandForm("generate");
  const format = radios(
    "Format",
    "chips",
    catalogue.formats.map(({ name }) => ({ value: name, content: [name] })),
  );
  const about = h("p", { class: "hint" });
  const settings = parameterFields();
  const chain = damageChain();
  const sizing = h(
    "select",
    {},
    ...Object.entries(SIZINGS).map(([value, text]) => h("option", { value }, text)),
  );
  const sizes = Object.keys(SIZINGS).map((id) => ({ id, element: form.place(id) }));

  /** @param {Record<string, string>} values for the settings that the format has */
  function showFormat(values) {
    const { description, smallest, archive, settings: declared } = named(catalogue.formats, format.value);
    about.textContent = `${capital(description)}. At least ${counted(smallest, "byte")}.`;
    settings.show(declared, values);
    chain.offerMembers(archive);
  }

  function showSizing() {
    sizes.forEach(({ id, element }) => (element.hidden = id !== sizing.value));
  }

  const grid = (/** @type {HTMLElement[]} */ ...fields) => h("div", { class: "grid" }, ...fields);
  const presetFlags = catalogue.presets.flatMap(({ parameters }) =>
    parameters.map(({ name }) => name.replaceAll("-", "_")),
  );
  const fields = [
    section(
      "Format",
      form.place("format", { element: format.element, values: () => [format.value] }),
      about,
      form.place("set", {
        element: settings.element,
        values: () => settings.values().map((pair) => pair.join("=")),
      }),
    ),
    section(
      "Size",
      grid(labelled("Choose by", sizing, ""), ...sizes.map(({ element }) => element), form.place("count")),
    ),
    section(
      "Damage",
      h("p", { class: "hint" }, "Applied in order. A damaged file still has exactly the size asked for."),
      form.place("damage", chain),
    ),
    section("Output", grid(form.place("out"), form.place("seed"))),
    ...form.rest("recipe", "preset", "allow", ...presetFlags),
  ];
  sizes.forEach(({ element }) => element.querySelector("input")?.setAttribute("required", ""));
  format.element.addEventListener("input", () => showFormat(Object.fromEntries(settings.values())));
  sizing.addEventListener("input", showSizing);
  form.set("size", "20kb");
  showFormat({});
  showSizing();

  /** Fills the form from a recipe of one target. @param {import("./make-recipe.js").Loaded} loaded */
  function adopt({ recipe, seed }) {
    const [target] = recipe.targets;
    const { expected = {}, label = recipe.defaults?.label } = target;
    const values = {
      ...target,
      seed,
      size_range: target["size-range"],
      send_as: target["send-as"],
      out: recipe.output?.dir,
      expected: expected.outcome,
      expected_reason: expected.reason,
      clean: label === false || null,
    };
    for (const [id, value] of Object.entries(values)) form.set(id, ...[value ?? []].flat().map(String));
    sizing.value = Object.keys(SIZINGS).find((id) => values[id]) ?? "size";
    format.value = target.format;
    showSizing();
    showFormat(target.properties ?? {});
    chain.set(target.damage ?? []);
  }

  return { ...generateBench("generate", form, fields), command: form.command, adopt };
}
