// Which of the window's runs are this tab's. A lane is a form, and each run gets a slot that no other tab uses.

import { recall, remember } from "./memory.js";

/**
 * The slot of the run that a lane shows.
 * @param {string} lane
 * @returns {string | null}
 */
export function slotOf(lane) {
  return recall(`slot ${lane}`);
}

/** A duplicated tab inherits this one's memory, so a slot is never used twice. @param {string} lane */
export function newSlot(lane) {
  const slot = `${lane}.${crypto.randomUUID()}`;
  remember(`slot ${lane}`, slot);
  return slot;
}

/** @param {string} lane */
export function forgetSlot(lane) {
  remember(`slot ${lane}`, null);
}

/** The lane that shows a slot's run, if one of this tab does. @param {string} slot */
export function laneOf(slot) {
  const [lane] = slot.split(".");
  return slotOf(lane) === slot ? lane : null;
}
