// The evidence under the window's folder, each with its verdict.

import { ask, messageOf } from "../api.js";
import { fill, h, heading } from "../dom.js";
import { folder } from "../folder.js";
import { hashOf, link } from "../route.js";
import { commandBox } from "../terminal.js";
import { destination, partList, statement } from "../verdict.js";
import { counted } from "../words.js";
import { report } from "./report.js";

/** @typedef {import("../folder.js").Evidence} Evidence */

const POLL_MS = 1000;

/** @returns {import("../route.js").Screen} */
export function evidenceScreen() {
  const element = h("div", { class: "stack" });
  return {
    element,
    enter: (values) => fill(element, ...(values.has("dir") ? report(values.getAll("dir")) : list())),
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
  const runs = Map.groupBy(folder.evidence, ({ path, comparison }) => comparison ?? path);
  const rows = [...runs].map(([path, folders]) => row(path, folders));
  return [
    heading("Evidence", "What each run left behind, newest first."),
    rows.length ? h("ul", { class: "evidence", "aria-label": "Runs" }, ...rows) : none,
    box.element,
  ];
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
    : [subject ? `${job} of ${subject}` : job, counted(cases, "case")];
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
    const standing = await ask("POST", "evidence", path).catch((error) => ({
      path,
      state: "broken",
      problem: messageOf(error),
      parts: [],
    }));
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
