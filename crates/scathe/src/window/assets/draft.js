// Keeps what a form holds over a reload. The browser may write that to disk, so secrets are kept only masked.
// Destructive choices are not kept at all.

import { labelOf } from "./fields.js";
import { recall, remember } from "./memory.js";

/**
 * Fills the form with what it held before.
 * @param {string} lane
 * @param {import("./form.js").Form} form
 */
export function draft(lane, form) {
  const key = `form ${lane}`;
  const secrets = form.definition.arguments.filter(({ secret }) => secret);
  const before = recall(key);
  /** What may be kept of each value that scathe has looked at. @type {Map<string, string>} */
  const safe = new Map();
  if (before) form.restore(before);
  secrets.flatMap(({ id }) => form.values(id)).forEach((value) => safe.set(value, value));

  return {
    /** @param {Record<string, string>} [masked] scathe's answer for the form as it is now */
    save(masked) {
      const state = form.state();
      for (const { id } of secrets) {
        if (masked)
          form
            .values(id)
            .forEach((value) => safe.set(value, Object.hasOwn(masked, value) ? masked[value] : value));
        state[id] = form.values(id).flatMap((value) => safe.get(value) ?? []);
      }
      for (const { id, destructive } of form.definition.arguments) if (destructive) delete state[id];
      remember(key, state);
    },
    /** A mask must not be sent in place of its secret. @param {Record<string, string>} [masked] */
    objection(masked = {}) {
      const lost = secrets.find(({ id }) => form.values(id).some((value) => masked[value] === value));
      return lost && `Secrets are not kept. In “${labelOf(lost)}”, type yours again in place of ***.`;
    },
  };
}
