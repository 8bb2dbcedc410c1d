// A chain of damages, each with its declared parameters.

import { catalogue, named } from "./catalogue.js";
import { menu, parameterFields } from "./controls.js";
import { button, changed, fill, h, uniqueId } from "./dom.js";
import { prose } from "./words.js";

/** What `generate` adds to every damage of an archive. @type {import("./catalogue.js").Parameter} */
const MEMBER = {
  name: "member",
  help: "damage this member, counted from 1, and leave the archive whole",
  default: "the archive",
  min: 1,
};

/** What the commands that take a folder add to every damage. @type {import("./catalogue.js").Parameter} */
const FILE = {
  name: "file",
  label: "File in the folder",
  help: "the file to damage, if the target is a folder",
  default: "",
  list: "inside",
};
const WITH = { ...FILE, name: "with", label: "Swap with", help: "the other file in the folder" };
const PATH = /^(file|with)=/;

/**
 * Its values are specs such as `truncate:missing=30`, in order.
 * @param {string[]} names the damages that the command takes
 */
export function damageChain(names) {
  const takesFolders = names.includes("remove-file");
  /** @type {ReturnType<typeof step>[]} */
  let steps = [];
  let inArchive = false;
  const list = h("ol", { class: "chain" });
  const add = button("Add a damage", () => {
    const added = step(names[0]);
    arrange([...steps, added], added.kind);
  });
  const element = h("div", { class: "whole" }, list, add);

  /**
   * @param {typeof steps} order
   * @param {HTMLElement} [focus] moving an element takes the focus from it
   */
  function arrange(order, focus) {
    steps = order;
    steps.forEach((step, index) => step.number(index + 1));
    fill(list, ...steps.map((step) => step.item));
    focus?.focus();
    changed(element);
  }

  /** @param {string} spec */
  function step(spec) {
    const [name, settings = ""] = spec.split(/:(.*)/s);
    const kind = menu(names);
    const summary = h("p", { class: "hint", id: uniqueId() });
    const parameters = parameterFields();
    const others = () => steps.filter((other) => other.item !== item);
    const remove = button("Remove", () => arrange(others(), add), { class: "plain" });
    const raise = button("Move up", moveUp, { class: "plain" });
    const item = h("li", {}, h("div", { class: "row" }, kind, raise, remove), summary, parameters.element);

    function moveUp() {
      const [order, index] = [others(), steps.findIndex((other) => other.item === item)];
      order.splice(index - 1, 0, steps[index]);
      arrange(order, index > 1 ? raise : kind);
    }

    function draw() {
      const damage = named(catalogue.damages, kind.value);
      fill(summary, ...prose(damage.summary));
      parameters.show([
        ...(takesFolders ? [FILE] : []),
        ...(damage.name === "swap-files" ? [WITH] : []),
        ...damage.parameters,
        ...(inArchive ? [MEMBER] : []),
      ]);
    }

    kind.value = name;
    kind.setAttribute("aria-describedby", summary.id);
    kind.addEventListener("input", draw);
    draw();
    parameters.setPairs(settings.split(",").map(unescaped));
    return {
      item,
      kind,
      redraw: draw,
      number(/** @type {number} */ position) {
        kind.ariaLabel = `Damage ${position}`;
        remove.ariaLabel = `Remove damage ${position}`;
        raise.ariaLabel = `Move up damage ${position}`;
        raise.hidden = position === 1;
      },
      spec() {
        const pairs = parameters.pairs().map(escaped);
        return pairs.length ? `${kind.value}:${pairs.join(",")}` : kind.value;
      },
    };
  }

  return {
    element,
    values: () => steps.map((step) => step.spec()),
    set: (/** @type {string[]} */ specs) => arrange(specs.map(step)),
    /** @param {boolean} offered */
    offerMembers(offered) {
      inArchive = offered;
      steps.forEach((step) => step.redraw());
    },
  };
}

/** A comma in a path would end its setting. @param {string} pair */
function escaped(pair) {
  return PATH.test(pair) ? pair.replace(/[%,]/g, encodeURIComponent) : pair;
}

/** @param {string} pair */
function unescaped(pair) {
  return PATH.test(pair) ? pair.replace(/%25|%2C/g, decodeURIComponent) : pair;
}
