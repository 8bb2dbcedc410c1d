// Fixtures from flags: a format, a size, settings and a chain of damages.

import { catalogue, named } from "../catalogue.js";
import { damageChain } from "../chain.js";
import { labelled, parameterFields, radios } from "../controls.js";
import { h, section } from "../dom.js";
import { commandForm } from "../form.js";
import { capital, counted } from "../words.js";

/** The arguments of which exactly one is given. */
const SIZINGS = { size: "Exact size", size_range: "Range", boundary: "Boundary", from: "Your own file" };

export function filesForm() {
  const form = commandForm("generate");
  const format = radios(
    "Format",
    "chips",
    catalogue.formats.map(({ name }) => ({ value: name, content: [name] })),
  );
  const about = h("p", { class: "hint" });
  const settings = parameterFields();
  const chain = damageChain(form.definition.arguments.find(({ id }) => id === "damage")?.choices ?? []);
  const sizing = h(
    "select",
    {},
    ...Object.entries(SIZINGS).map(([value, text]) => h("option", { value }, text)),
  );
  const sizes = Object.keys(SIZINGS).map((id) => ({ id, element: form.place(id) }));

  function showFormat() {
    const { description, smallest, archive, settings: declared } = named(catalogue.formats, format.value);
    const isOwnFile = sizing.value === "from";
    format.element.hidden = settings.element.hidden = isOwnFile;
    about.textContent = isOwnFile
      ? "That of your own file."
      : `${capital(description)}. At least ${counted(smallest, "byte")}.`;
    settings.show(declared);
    chain.offerMembers(archive && !isOwnFile);
  }

  function showSizing() {
    sizes.forEach(({ id, element }) => (element.hidden = id !== sizing.value));
    showFormat();
  }

  const grid = (/** @type {HTMLElement[]} */ ...fields) => h("div", { class: "grid" }, ...fields);
  const presetFlags = catalogue.presets.flatMap(({ parameters }) =>
    parameters.map(({ name }) => name.replaceAll("-", "_")),
  );
  const fields = [
    section(
      "Format",
      form.place("format", {
        element: format.element,
        values: () => [format.value],
        set([name = catalogue.formats[0].name]) {
          format.value = name;
          showFormat();
        },
      }),
      about,
      form.place("set", { element: settings.element, values: settings.pairs, set: settings.setPairs }),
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
  form.keep("sizing", {
    values: () => [sizing.value],
    set([id]) {
      sizing.value = id;
      showSizing();
    },
  });
  sizes.forEach(({ element }) => element.querySelector("input")?.setAttribute("required", ""));
  format.element.addEventListener("input", showFormat);
  sizing.addEventListener("input", showSizing);
  form.set("size", "20kb");
  showSizing();
  return { form, fields };
}

/**
 * What the form holds for a recipe of one target.
 * @param {{recipe: any, seed: string | null}} values
 * @param {string} path the recipe's, from whose folder its `source` counts
 * @returns {import("../form.js").State}
 */
export function stateOfRecipe({ recipe, seed }, path) {
  const [target] = recipe.targets;
  const { expected = {}, label = recipe.defaults?.label, source } = target;
  const values = {
    ...target,
    seed,
    format: target.format || null,
    from: source && (source.startsWith("/") ? source : path.replace(/[^/]*$/, "") + source),
    set: Object.entries(target.properties ?? {}).map((pair) => pair.join("=")),
    size_range: target["size-range"],
    send_as: target["send-as"],
    out: recipe.output?.dir,
    expected: expected.outcome,
    expected_reason: expected.reason,
    clean: label === false || null,
  };
  values.sizing = Object.keys(SIZINGS).find((id) => values[id]) ?? "size";
  return Object.fromEntries(
    Object.entries(values).map(([id, value]) => [id, [value ?? []].flat().map(String)]),
  );
}
