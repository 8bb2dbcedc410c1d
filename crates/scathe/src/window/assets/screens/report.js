// The report of one folder, or the comparison of several.

import { address, ask, glance, glanceRoute, messageOf } from "../api.js";
import { fill, h, heading } from "../dom.js";
import { evidenceAt, folder, tidy } from "../folder.js";
import { lines, message } from "../message.js";
import { hashOf, link } from "../route.js";
import { commandBox } from "../terminal.js";
import { resuming, statement, unfinishedIn } from "../verdict.js";

/** No script and no origin. A click on a finding's Replay button may lead to that form. */
const SANDBOX = "allow-top-navigation-by-user-activation";

/**
 * @param {string[]} dirs
 * @param {string | null} baseline the older run that it is held against
 */
export function report(dirs, baseline) {
  const box = commandBox();
  const page = h("div", {}, h("p", { class: "hint" }, "Checking the seal…"));
  const name = dirs.map(tidy).join(", ");
  const buttons = h("p", { class: "row" }, ...actions(dirs, baseline));
  const words = [dirs.length > 1 ? "compare" : "report", ...dirs.map(asArgument), "--format", "html"];
  if (baseline) words.push("--baseline", asArgument(baseline));
  /** @param {import("../message.js").Part[] | string} why */
  const fail = (why) => fill(page, h("p", { class: "problem" }, ...message(why)));

  async function show() {
    const run = await glance("page", { words });
    if (!run) return;
    box.show(run.line);
    if (run.exit !== 0) return explain(run);
    if (run.cut) return fail("This report is larger than the window keeps. Save it, and open the file.");
    const src = address(`${glanceRoute("page")}/report`);
    fill(page, h("iframe", { sandbox: SANDBOX, title: `Report of ${name}`, src }));
  }

  /** Says why there is no report. A run that was stopped can go on. @param {import("../api.js").Run} run */
  async function explain(run) {
    /** @type {import("../verdict.js").Standing[]} */
    const standings = await Promise.all(dirs.map((dir) => ask("POST", "evidence", dir)));
    const unfinished = unfinishedIn(standings);
    if (!unfinished) return fail(lines(run.said));
    fill(page, statement(unfinished));
    fill(buttons, link("Go on with it", "evaluate", resuming(unfinished.path, baseline)));
  }

  show().catch((error) => fail(messageOf(error)));
  const title = heading(name, h("a", { href: hashOf("evidence") }, "All evidence"));
  return [h("div", { class: "row spread" }, title, buttons), page, box.element];
}

/** A path that cannot be taken for a flag. @param {string} path */
function asArgument(path) {
  return path.startsWith("-") ? `./${path}` : path;
}

/**
 * Each link also empties what its form may still hold for another folder.
 * @param {string[]} dirs
 * @param {string | null} baseline
 */
function actions(dirs, baseline) {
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
  const save = link("Save the report", "report", { dir, out, format: "", baseline: baseline ?? "" });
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
