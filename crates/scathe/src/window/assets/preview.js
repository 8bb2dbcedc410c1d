// The files that a `generate` command would write, as its `--dry-run` lists them.

import { glance, messageOf } from "./api.js";
import { fill, h } from "./dom.js";
import { counted, number, size } from "./words.js";

/**
 * @typedef {object} Planned an entry of the manifest
 * @property {string} name
 * @property {number} bytes
 * @property {{outcome: string, reason: string}} expected
 * @property {{type: string}[]} [damage]
 */

const MOST_ROWS = 100;
const LONGEST_NAME = 80;
const PAUSE_MS = 200;
const FLAGS = ["--dry-run", "--json"];

/**
 * @param {string} lane
 * @param {string[]} words of a `generate` command
 */
export function dryRun(lane, words) {
  return glance(lane, { words: [...words, ...FLAGS.filter((flag) => !words.includes(flag))] });
}

export function preview() {
  const content = h("div");
  const element = h(
    "section",
    { class: "card preview", "aria-label": "Preview" },
    h("h2", {}, "Preview"),
    content,
  );
  let latest = 0;

  /** @param {import("./api.js").Command | null} command */
  async function show(command) {
    const mine = ++latest;
    element.hidden = !command;
    element.ariaBusy = "true";
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (!command || mine !== latest) return;
    const parts = await dryRun("preview", command.words).then(describe, (error) => [
      problem(messageOf(error)),
    ]);
    if (mine !== latest) return;
    fill(content, ...parts);
    element.ariaBusy = "false";
  }

  return { element, show };
}

/** @param {string} message */
function problem(message) {
  return h("p", { class: "problem" }, message.replace(/^error: /, "").trimEnd());
}

/** @param {import("./api.js").Run | null} run */
function describe(run) {
  if (!run) return [];
  if (run.exit !== 0) return [problem(run.stderr)];
  if (run.cut) return [h("p", { class: "hint" }, run.stderr)];
  /** @type {{files: Planned[], summary: {total_bytes: number}}} */
  const { files, summary } = JSON.parse(run.stdout);
  const head = h("tr", {}, ...["Name", "Bytes", "Expected"].map((name) => h("th", { scope: "col" }, name)));
  const table = h("table", {}, h("thead", {}, head), h("tbody", {}, ...files.slice(0, MOST_ROWS).map(row)));
  const more = files.length > MOST_ROWS ? ` These are the first ${MOST_ROWS}.` : "";
  return [
    h(
      "p",
      { class: "hint" },
      `${counted(files.length, "file")}, ${size(summary.total_bytes)}, and a manifest.${more}`,
    ),
    h("div", { class: "scroll", tabindex: 0 }, table),
  ];
}

/** @param {Planned} file */
function row({ name, bytes, expected, damage = [] }) {
  // Presets hold names that are made to deceive: invisible characters, and ones that turn the text around.
  const visible = name.replace(/\p{C}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
  return h(
    "tr",
    {},
    h(
      "td",
      {},
      visible.length > LONGEST_NAME ? `${visible.slice(0, LONGEST_NAME)}…` : visible,
      h("small", {}, damage.map((step) => step.type).join(" → ")),
    ),
    h("td", {}, number(bytes)),
    h("td", {}, expected.outcome, expected.reason !== "none" && h("small", {}, expected.reason)),
  );
}
