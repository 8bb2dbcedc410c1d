// The evidence under the window's folder, each with its verdict.

import { ask, messageOf } from "../api.js";
import { fill, h, heading } from "../dom.js";
import { folder, lookAgain } from "../folder.js";
import { message } from "../message.js";
import { hashOf, link } from "../route.js";
import { commandBox } from "../terminal.js";
import { destination, partList, statement } from "../verdict.js";
import { counted } from "../words.js";
import { report } from "./report.js";

/** @typedef {import("../folder.js").Evidence} Evidence */

const POLL_MS = 1000;
/** Searching the folder costs more than looking at one run. */
const SEARCH_MS = 2500;

/** @returns {import("../route.js").Screen} */
export function evidenceScreen() {
  const element = h("div", { class: "stack" });
  return {
    element,
    enter(values) {
      const dirs = values.getAll("dir");
      fill(element, ...(dirs.length > 0 ? report(dirs, values.get("baseline")) : list()));
    },
  };
}

function list() {
  const box = commandBox();
  box.show("scathe report DIR --format html");
  const none = h(
    "div",
    { class: "card empty" },
    h("p", {}, "There is no evidence in this folder yet."),
    h("p", { class: "row" }, link("Audit a reader", "audit"), link("Check an upload", "check")),
  );
  const runs = h("ul", { class: "evidence", "aria-label": "Runs" });
  /** Each row, by all that the listing says of its run. @type {Map<string, HTMLElement>} */
  let rows = new Map();

  /** Rows that have not changed stay in place, with their verdict and the keyboard's focus. */
  function draw() {
    const earlier = rows;
    rows = new Map();
    for (const [path, folders] of Map.groupBy(
      folder.evidence,
      ({ path, comparison }) => comparison ?? path,
    )) {
      const key = JSON.stringify(folders);
      rows.set(key, earlier.get(key) ?? row(path, folders));
    }
    for (const [key, item] of earlier) if (!rows.has(key)) item.remove();
    for (const [index, item] of [...rows.values()].entries()) {
      if (runs.children[index] !== item) runs.insertBefore(item, runs.children[index] ?? null);
    }
    none.hidden = rows.size > 0;
    runs.hidden = rows.size === 0;
  }

  /** A terminal can start a run while this is in view. */
  async function search() {
    if (!runs.isConnected) return;
    if (!document.hidden) await lookAgain();
    draw();
    searchSoon();
  }

  // If scathe has stopped, the page says so above the screen.
  const searchSoon = () => setTimeout(() => search().catch(() => {}), SEARCH_MS);
  draw();
  searchSoon();
  return [heading("Evidence", "What each run left behind, newest first."), runs, none, box.element];
}

/**
 * @param {string} path
 * @param {Evidence[]} folders one, or the audits of a comparison
 */
function row(path, folders) {
  const [{ comparison, job, cases, subject, programs, made }] = folders;
  const when = made && new Date(made).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const what = comparison
    ? [`${counted(folders.length, "audit")} side by side`]
    : [subject ? `${job} of ${subject}` : job, job && counted(cases, "case")];
  const verdict = h("div", {}, h("p", { class: "hint" }, "Checking the seal…"));
  const parts = h("div");
  const opener = h(
    "a",
    { href: hashOf("evidence", { dir: path }) },
    h("span", {}, h("b", {}, path), " ", !comparison && programs[0] && h("code", {}, programs[0])),
    verdict,
    h("span", { class: "hint" }, [...what, when].filter(Boolean).join(" · ")),
  );
  const item = h("li", { class: "card" }, opener, parts);
  let shown = "";

  async function look() {
    if (!item.isConnected) return;
    /** @type {import("../verdict.js").Standing} */
    let standing;
    try {
      standing = await ask("POST", "evidence", path);
    } catch (error) {
      // That says nothing of the folder.
      fill(parts);
      return fill(verdict, h("p", { class: "hint" }, "Not checked: ", ...message(messageOf(error))));
    }
    if (["running", "unfinished"].includes(standing.state)) setTimeout(look, POLL_MS);
    // Drawing the same again would take the keyboard's focus.
    if (shown === JSON.stringify(standing)) return;
    shown = JSON.stringify(standing);
    fill(verdict, statement(standing));
    fill(parts, partList(standing.parts));
    const href = destination(standing);
    if (href) opener.href = href;
    else opener.removeAttribute("href");
  }

  // Checking a seal reads the whole folder, so it waits until the row comes near.
  const watcher = new IntersectionObserver(
    (entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      watcher.disconnect();
      look();
    },
    { rootMargin: "100%" },
  );
  watcher.observe(item);
  return item;
}
