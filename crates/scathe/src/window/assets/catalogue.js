// What scathe declares. Every menu and field is drawn from here.

import { ask } from "./api.js";

/**
 * @typedef {object} Argument one of a command's, as clap defines it
 * @property {string} id
 * @property {string | null} flag null for a positional one
 * @property {"switch" | "program" | "path" | "choice" | "text"} kind
 * @property {string[]} choices
 * @property {string} default
 * @property {string} help
 * @property {string | null} heading
 * @property {boolean} required
 * @property {boolean} secret whether it may hold a credential
 * @property {boolean} destructive whether it makes the command remove or replace files
 * @property {boolean} commas whether it takes a list parted by commas
 * @property {boolean} repeats
 */

/**
 * @typedef {object} Parameter of a format, a damage or a preset
 * @property {string} name
 * @property {string} [label] where its name is too terse
 * @property {string} [list] the id of its suggestions
 * @property {string} help
 * @property {string | number | null} default
 * @property {number} [min]
 * @property {number} [max]
 * @property {string} [bounds] `min` and `max` in words
 * @property {string[]} [choices]
 * @property {boolean} [drawn] whether the seed decides when it is left out
 */

/** @typedef {{name: string, about: string, arguments: Argument[]}} Definition */

/**
 * @type {{
 *   folder: string,
 *   home: string | null,
 *   withheld: string[],
 *   commands: Definition[],
 *   formats: {name: string, description: string, smallest: number, archive: boolean, settings: Parameter[]}[],
 *   damages: {name: string, summary: string, parameters: Parameter[]}[],
 *   presets: {name: string, question: string, parameters: Parameter[]}[],
 * }}
 */
export const catalogue = await ask("GET", "catalogue");

/**
 * @template {{name: string}} Declared
 * @param {Declared[]} registry
 * @param {string} name
 */
export function named(registry, name) {
  const found = registry.find((declared) => declared.name === name);
  if (!found) throw new Error(`scathe declares no ${name}`);
  return found;
}
