// The report of one folder, or the comparison of several.

import { address, glance, glanceRoute, messageOf } from "../api.js";
import { fill, h, heading } from "../dom.js";
import { evidenceAt, folder, tidy } from "../folder.js";
import { lines, message } from "../message.js";
import { hashOf, link } from "../route.js";
import { commandBox } from "../terminal.js";

/** No script and no origin. A click on a finding's Replay button may lead to that form. */
const SANDBOX = "allow-top-navigation-by-user-activation";

/** @param {string[]} dirs */
export function report(dirs) {
  const box = commandBox();
  const page = h("div", {}, h("p", { class: "hint" }, "Checking the seal…"));
  const name = dirs.map(tidy).join(", ");
  const paths = dirs.map((dir) => (dir.startsWith("-") ? `./${dir}` : dir));
  const words = [dirs.length > 1 ? "compare" : "report", ...paths, "--format", "html"];
  /** @param {import("../message.js").Part[] | string} why */
  const fail = (why) => fill(page, h("p", { class: "problem" }, ...message(why)));
  glance("page", { words }).then(
    (run) => {
      if (!run) return;
      box.show(run.line);
      if (run.exit !== 0) return fail(lines(run.said));
      if (run.cut) return fail("This report is larger than the window keeps. Save it, and open the file.");
      const src = address(`${glanceRoute("page")}/report`);
      fill(page, h("iframe", { sandbox: SANDBOX, title: `Report of ${name}`, src }));
    },
    (error) => fail(messageOf(error)),
  );
  const title = heading(name, h("a", { href: hashOf("evidence") }, "All evidence"));
  return [
    h("div", { class: "row spread" }, title, h("p", { class: "row" }, ...actions(dirs))),
    page,
    box.element,
  ];
}

/** Each link also empties what its form may still hold for another folder. @param {string[]} dirs */
function actions(dirs) {
  if (dirs.length > 1) {
    const values = [
      ...dirs.map((dir) => ["dirs", dir]),
      ["out", "comparison.html"],
      ["format", ""],
      ["list", ""],
    ];
    return [link("Save the comparison", "compare", values)];
  }
  const dir = tidy(dirs[0]);
  const out = `${dir.replace(/^(scathe\.out)?[./]+/, "").replaceAll("/", "-") || "report"}.html`;
  const save = link("Save the report", "report", { dir, out, format: "", baseline: "" });
  const parts = folder.evidence
    .filter(({ comparison }) => comparison === dir)
    .map(({ path }) => path)
    .sort();
  if (parts.length)
    return [...parts.map((path) => link(path.slice(dir.length + 1), "evidence", { dir: path })), save];
  return [
    link("Replay a case", "replay", { dir, case: "", out: "" }),
    link("Verify", "verify", { path: dir, plan_sha256: "", against: "" }),
    evidenceAt(dir)?.comparison &&
      link("Open the comparison", "evidence", { dir: evidenceAt(dir)?.comparison ?? "" }),
    save,
  ];
}
