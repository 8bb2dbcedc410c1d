// Fixtures from a preset and its parameters.

import { catalogue, named } from "../catalogue.js";
import { parameterFields, radios } from "../controls.js";
import { h, section } from "../dom.js";
import { commandForm } from "../form.js";
import { generateBench } from "./make-bench.js";

export function presetBench() {
  const form = commandForm("generate");
  const options = catalogue.presets.map(({ name, question }) => ({
    value: name,
    content: [h("b", {}, name), h("span", { class: "hint" }, question)],
  }));
  const preset = radios("Preset", "tiles", options);
  const parameters = parameterFields();
  const show = () => parameters.show(named(catalogue.presets, preset.value).parameters);
  preset.element.addEventListener("input", show);
  show();

  const chosen = form.place("preset", {
    element: preset.element,
    values: () => [preset.value],
    set([name]) {
      preset.value = name;
      show();
    },
  });
  form.keep("parameters", { values: parameters.pairs, set: parameters.setPairs });
  const flags = [
    ...new Set(catalogue.presets.flatMap(({ parameters }) => parameters.map(({ name }) => name))),
  ];
  for (const flag of flags) {
    const values = () => parameters.values().flatMap(([name, value]) => (name === flag ? [value] : []));
    form.place(flag.replaceAll("-", "_"), { element: parameters.element, values });
  }
  const fields = [
    section("Preset", chosen, parameters.element),
    section("Output", h("div", { class: "grid" }, form.place("out"), form.place("seed"))),
    ...form.rest("recipe"),
  ];
  return generateBench("generate-preset", form, fields);
}
