// What this tab remembers over a reload.

/** This file's address is new for each window, and a later one can have the same port. */
const WINDOW = import.meta.url;

/** @param {string} key */
export function recall(key) {
  return JSON.parse(sessionStorage.getItem(`${WINDOW} ${key}`) ?? "null");
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  sessionStorage.setItem(`${WINDOW} ${key}`, JSON.stringify(value));
}
