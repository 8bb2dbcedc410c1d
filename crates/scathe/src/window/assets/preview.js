// The files that a `generate` command would write, as its `--dry-run` lists them.

import { glance, messageOf } from "./api.js";
import { fill, h } from "./dom.js";
import { lines, message } from "./message.js";
import { cleanupLink } from "./result.js";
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
const MAKE_MORE = [
  { text: " To make more, choose another " },
  { flag: { name: "--out" } },
  { text: ", or " },
  { flag: { name: "--number-if-taken", verb: "pass" } },
  { text: "." },
];

/**
 * @param {string} lane
 * @param {import("./api.js").Command} command a `generate`
 */
export function dryRun(lane, command) {
  const { words } = command;
  return glance(lane, { ...command, words: [...words, ...FLAGS.filter((flag) => !words.includes(flag))] });
}

/** @param {import("./form.js").Form} form */
export function preview(form) {
  const content = h("div");
  const element = h(
    "section",
    { class: "card preview", "aria-label": "Preview" },
    h("h2", {}, "Preview"),
    content,
  );
  let latest = 0;

  /**
   * @param {import("./message.js").Part[]} parts
   * @param {string} look
   */
  function said(parts, look = "problem") {
    return h("p", { class: look }, ...message(parts, { command: "generate", form }));
  }

  /**
   * @param {import("./api.js").Run | null} run
   * @param {string | null | undefined} written
   */
  function describe(run, written) {
    if (!run) return [];
    const earlier = run.earlier_manifest;
    if (!earlier) {
      if (run.exit !== 0) return [said(lines(run.said))];
      return run.cut ? [said(lines(run.said), "hint")] : listing(run.stdout);
    }
    const inTheWay = [{ text: "The files of " }, { code: earlier }, { text: " are in the way" }];
    const words =
      earlier === written
        ? said([{ text: "The last run has written its files there." }, ...MAKE_MORE], "hint")
        : said([...inTheWay, { text: ", and are never overwritten." }, ...MAKE_MORE]);
    return [words, h("p", { class: "row" }, cleanupLink(earlier))];
  }

  /**
   * @param {import("./api.js").Command | null} command
   * @param {string | null} [written] the manifest of the form's last run
   */
  async function show(command, written) {
    const mine = ++latest;
    element.hidden = !command;
    element.ariaBusy = "true";
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (!command || mine !== latest) return;
    const parts = await dryRun("preview", command).then(
      (run) => describe(run, written),
      (error) => [said(messageOf(error))],
    );
    if (mine !== latest) return;
    fill(content, ...parts);
    element.ariaBusy = "false";
  }

  return { element, show };
}

/** @param {string} manifest as JSON */
function listing(manifest) {
  /** @type {{files: Planned[], summary: {total_bytes: number}}} */
  const { files, summary } = JSON.parse(manifest);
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
