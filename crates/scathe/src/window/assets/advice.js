// Advice and errors are written for a terminal. Here they name the form's fields instead of flags.

import { catalogue } from "./catalogue.js";
import { h } from "./dom.js";
import { labelOf } from "./fields.js";
import { hashOf } from "./route.js";

/** @typedef {import("./catalogue.js").Argument} Argument */

/**
 * @typedef {object} Place where advice is shown
 * @property {string} command the one whose flags it names
 * @property {import("./form.js").Form} [form] the form on the screen
 * @property {boolean} [unfolds] whether to open the section of each field that is named
 */

/** Stands for `--` and the words after it, so that they are found as a flag is. */
const PROGRAM = "--program";

/** What a terminal says of `--`, quotes and positional arguments. @type {[RegExp, string][]} */
const PHRASES = [
  [/'\[COMMAND\]\.\.\.'/g, `\`${PROGRAM}\``],
  [/<DIR>\.\.\./g, "“Evidence folders”, or `--run`"],
  [/put its command after `--`/g, `pass \`${PROGRAM}\``],
  [/, as in `scathe [^`]*? -- /g, ", as in `"],
  [/a command as in `scathe [^`]*? -- /g, `\`${PROGRAM}\`, as in \``],
  [/write: -- (.*)/g, `pass \`${PROGRAM} $1\``],
  [/write it as '(.*)'/g, "write it as `$1`"],
];

const VERB = String.raw`(?:\b(?<verb>[Pp]ass|[Aa]dd) )?`;
const FLAG = "--[a-z][a-z0-9-]*";
/** Code between backticks, a whole command, a flag as clap quotes it, or a bare flag with its placeholder. */
const MENTION = new RegExp(
  String.raw`${VERB}(?:\x60(?<code>[^\x60\n]*)\x60|(?<=: )(?<line>scathe [a-z].*)|` +
    String.raw`'(?<quoted>${FLAG})(?: <[^\n]*?>)?'|(?<![\w-])(?<bare>${FLAG})(?: <[^>\n]*>| [A-Z][A-Z:]+\b)?)`,
  "g",
);
/** A line such as `reader: cat {}`, or the program's own indented output. A flag in it is that program's. */
export const QUOTATION = /^( {4}|(?!error|note)[a-z]+( [a-z]+)?: )/;
/** A value that only shows where the user's own goes, such as REGEX or 'CMD {}'. */
const PLACEHOLDER = /^[A-Z][A-Z_:=,]*( \{\})?$/;

/**
 * @param {string} text
 * @param {Place} place
 * @returns {import("./dom.js").Child[]}
 */
export function advice(text, place) {
  const reworded = PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), text);
  /** @type {import("./dom.js").Child[]} */
  const parts = [];
  let end = 0;
  for (const match of reworded.matchAll(MENTION)) {
    const { verb, code, line, quoted, bare } = match.groups ?? {};
    const mention = code ?? line ?? quoted ?? bare;
    /** @type {import("./dom.js").Child[]} */
    const asWritten = bare || quoted ? [match[0]] : [verb && `${verb} `, h("code", {}, mention)];
    parts.push(reworded.slice(end, match.index), ...(asField(mention, verb, place) ?? asWritten));
    end = match.index + match[0].length;
  }
  return [...parts, reworded.slice(end)];
}

/**
 * Lines that scathe wrote to stderr, or a refusal of the window's.
 * @param {string} text
 * @param {Place} place
 */
export function message(text, place) {
  const lines = text.trimEnd().split(/(?<=\n)/);
  return lines.flatMap((line) =>
    QUOTATION.test(line) ? [line] : advice(line.replace(/^error: /, ""), place),
  );
}

/**
 * @param {string} mention such as `--ok-exit 1` or `scathe generate --expected`
 * @param {string | undefined} verb
 * @param {Place} place
 * @returns {import("./dom.js").Child[] | undefined}
 */
function asField(mention, verb, place) {
  const [, command, flagOfAnother] = mention.match(/^scathe ([a-z]+) (--[a-z-]+)$/) ?? [];
  if (command) return asField(flagOfAnother, verb, { ...place, command });
  const [, flag, quotedValue = ""] = mention.match(/^(--[a-z0-9-]+)(?:[ =](.*))?$/) ?? [];
  const all = catalogue.commands.find(({ name }) => name === place.command)?.arguments ?? [];
  const argument = all.find((one) => (flag === PROGRAM ? one.kind === "program" : `--${one.flag}` === flag));
  if (catalogue.withheld.includes(flag))
    return [verb && `${verb} `, h("code", {}, mention), " (in a terminal)"];
  if (!argument) return undefined;

  const value = flag === PROGRAM ? quotedValue : quotedValue.replace(/^'(.*)'$/, "$1");
  const shown = value && !PLACEHOLDER.test(value) && h("code", {}, value);
  const action = argument.kind === "switch" ? "tick" : shown ? "set" : "fill in";
  const opening = verb && `${/^[A-Z]/.test(verb) ? action[0].toUpperCase() + action.slice(1) : action} `;
  return [opening, fieldLink(argument, place), shown && (verb ? " to " : " set to "), shown];
}

/**
 * @param {Argument} argument
 * @param {Place} place
 */
function fieldLink(argument, { command, form, unfolds }) {
  const href = hashOf(command, { focus: argument.id });
  const link = h("a", { class: "field-name", href }, labelOf(argument));
  if (form?.definition.name !== command) return link;
  if (unfolds) form.unfold(argument.id);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    form.focus(argument.id);
  });
  return link;
}
