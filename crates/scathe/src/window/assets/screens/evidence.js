// The evidence under the window's folder, and the report of one folder.

import { address, glance, messageOf } from "../api.js";
import { fill, h, heading } from "../dom.js";
import { folder } from "../folder.js";
import { hashOf, link } from "../route.js";
import { commandBox } from "../terminal.js";
import { counted } from "../words.js";

/** @returns {import("../route.js").Screen} */
export function evidenceScreen() {
  const element = h("div", { class: "stack" });
  return { element, enter: ({ dir }) => fill(element, ...(dir ? report(dir) : list())) };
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
  return [
    heading("Evidence", "What each audit and check left behind, newest first."),
    folder.evidence.length ? h("div", { class: "evidence" }, ...folder.evidence.map(row)) : none,
    box.element,
  ];
}

/** @param {import("../folder.js").Evidence} evidence */
function row({ path, job, cases, subject, programs, sealed, findings, made }) {
  const when = made && new Date(made).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h(
    "a",
    { class: "card", href: hashOf(sealed ? "evidence" : "evaluate", { dir: path }) },
    h("span", {}, h("b", {}, path), " ", programs[0] && h("code", {}, programs[0])),
    !sealed && h("b", { class: "badge unknown" }, "unfinished"),
    !!findings && h("b", { class: "badge fail" }, counted(findings, "finding")),
    h(
      "span",
      { class: "hint" },
      [subject ? `${job} of ${subject}` : job, counted(cases, "case"), when].filter(Boolean).join(" · "),
    ),
  );
}

/** @param {string} dir */
function report(dir) {
  const box = commandBox();
  const page = h("div", {}, h("p", { class: "hint" }, "Checking the seal…"));
  const words = ["report", dir.startsWith("-") ? `./${dir}` : dir, "--format", "html"];
  const fail = (/** @type {string} */ message) => fill(page, h("p", { class: "problem" }, message));
  glance("page", { words }).then(
    (run) => {
      if (!run) return;
      box.show(run.line);
      if (run.exit !== 0) return fail(run.stderr);
      fill(page, h("iframe", { sandbox: "", title: `Report of ${dir}`, src: address("runs/page/report") }));
    },
    (error) => fail(messageOf(error)),
  );
  const actions = [
    link("Replay a case", "replay", { dir }),
    link("Verify", "verify", { path: dir }),
    link("Save the report", "report", { dir, format: "html" }),
  ];
  const title = heading(dir, h("a", { href: hashOf("evidence") }, "All evidence"));
  return [h("div", { class: "row spread" }, title, h("p", { class: "row" }, ...actions)), box.element, page];
}
