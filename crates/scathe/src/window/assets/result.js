// How a command ended, what it printed, and where to go next.

import { h } from "./dom.js";
import { folder } from "./folder.js";
import { link } from "./route.js";

/** Exit code 0 is no PASS, so it is not green: `evaluate` ends so on a FAIL too. @type {Record<number, string[]>} */
const ENDINGS = {
  0: ["Done", "done"],
  7: ["Does not match", "fail"],
  8: ["Partly done", "unknown"],
  10: ["Findings", "fail"],
  11: ["The control failed", "unknown"],
  12: ["Inconclusive", "unknown"],
};

/** @param {import("./api.js").Run} run */
export function result(run) {
  const stopped = run.cancelled && Number(run.exit) > 128;
  const [ending, look] = stopped
    ? ["Cancelled", "unknown"]
    : (ENDINGS[Number(run.exit)] ?? ["Failed", "fail"]);
  const head = h(
    "p",
    { class: "row" },
    h("b", { class: `badge ${look}` }, ending),
    h("small", {}, `exit code ${run.exit}`),
  );
  return h(
    "section",
    { class: "result", "aria-label": "Result" },
    head,
    h("p", { class: "row" }, ...nextSteps(run)),
    run.stderr && h("pre", { class: "said", tabindex: 0 }, run.stderr.trimEnd()),
    run.stdout && h("pre", { tabindex: 0 }, run.stdout.trimEnd()),
    run.cut && h("p", { class: "hint" }, "It printed more than the window keeps. A terminal shows it all."),
    h("p", { class: "hint" }, "From ", h("code", {}, run.line)),
  );
}

/** Links for the evidence or the manifest that the output names. @param {import("./api.js").Run} run */
function nextSteps({ stdout, stderr, line }) {
  const text = `${stderr}\n${stdout}\n`;
  const mentioned = (/** @type {string} */ path) =>
    [" ", "'", " ./"].some((before) => [..." '\n"].some((after) => text.includes(before + path + after)));
  const evidence = folder.evidence.find(({ path }) => mentioned(path));
  const manifest = line.startsWith("scathe generate") && folder.manifests.find(mentioned);
  return [
    evidence?.sealed && link("Open the report", "evidence", { dir: evidence.path }),
    evidence?.sealed === false && link("Go on with it", "evaluate", { dir: evidence.path }),
    manifest && link("Check a program with these files", "check", { manifest }),
  ];
}
