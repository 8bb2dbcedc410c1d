// The header, and the switch between screens. A screen is built when first shown, and keeps what was typed.

import { catalogue } from "./catalogue.js";
import { fill, h } from "./dom.js";
import { runsElsewhere } from "./elsewhere.js";
import { lookAgain } from "./folder.js";
import { current, hashOf } from "./route.js";
import { commandScreen } from "./screens/command.js";
import { evidenceScreen } from "./screens/evidence.js";
import { makeScreen } from "./screens/make.js";
import { moreScreen } from "./screens/more.js";

/** @typedef {import("./route.js").Screen} Screen */

/** @type {Record<string, string>} */
const TABS = {
  generate: "Make fixtures",
  check: "Check",
  audit: "Audit",
  durability: "Durability",
  evidence: "Evidence",
  more: "More",
};

/** @type {Map<string, () => Screen>} */
const builders = new Map(catalogue.commands.map(({ name }) => [name, () => commandScreen(name)]));
builders.set("generate", makeScreen);
builders.set("evidence", evidenceScreen);
builders.set("more", () => moreScreen(catalogue.commands.filter(({ name }) => !(name in TABS))));

/** @type {Map<string, Screen>} */
const screens = new Map();
const [main, nav] = [document.getElementsByTagName("main")[0], document.getElementsByTagName("nav")[0]];
const tabs = Object.entries(TABS).map(([name, text]) => ({
  name,
  link: h("a", { href: hashOf(name) }, text),
}));

/** @type {Screen | undefined} */
let shown;

/** @param {boolean} isMove whether the user came from another screen */
async function show(isMove) {
  // If scathe has stopped, the screen says so itself.
  await lookAgain().catch(() => {});
  const { name: asked, values } = current();
  const name = builders.has(asked) ? asked : "generate";
  const screen = screens.get(name) ?? builders.get(name)?.();
  if (!screen) return;
  screens.set(name, screen);
  fill(main, screen.element);
  shown = screen;
  const entered = screen.enter?.(values);
  if (isMove) {
    scrollTo(0, 0);
    main.querySelector("h1")?.focus();
  }
  const tab = name in TABS ? name : "more";
  tabs.forEach(({ name, link }) => (link.ariaCurrent = name === tab ? "page" : null));
  document.title = `${TABS[name] ?? name} · scathe`;
  await entered;
}

fill(nav, ...tabs.map(({ link }) => link));
main.before(runsElsewhere());
document.getElementById("folder")?.append(h("bdi", {}, catalogue.folder));
addEventListener("hashchange", () => show(true));
// Files are often put in the folder, and runs resumed, while the window is in the background.
addEventListener("focus", () => lookAgain().then(shown?.refresh, () => {}));
await show(false);
