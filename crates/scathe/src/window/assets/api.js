// Talks to scathe. Addresses are relative to this file's own, which holds the token.

/**
 * @typedef {object} Command
 * @property {string[]} words what follows `scathe`
 * @property {string} [program] the judged program, as one line
 */

/**
 * @typedef {object} Run
 * @property {number} id
 * @property {string} line the command as one would type it
 * @property {{done: number, total: number, unit: "bytes" | "cases"} | null} progress
 * @property {string} stdout
 * @property {string} stderr
 * @property {boolean} cut whether it printed more than was kept
 * @property {boolean} cancelled
 * @property {number | null} exit null while it runs
 */

const POLL_MS = 120;

/** @param {string} route */
export function address(route) {
  return new URL(route, import.meta.url).href;
}

/**
 * Throws an Error whose message is for the user.
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} route
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function ask(method, route, body) {
  const response = await fetch(address(route), { method, body: JSON.stringify(body) }).catch(() => {
    throw new Error("scathe window has stopped; start it again, and open the new address that it prints");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Follows a run to its end. Gives null if another took its lane first.
 * @param {string} lane
 * @param {Run} run
 * @param {(run: Run) => void} [show] is told of each state before the last
 * @returns {Promise<Run | null>}
 */
export async function follow(lane, run, show) {
  while (run.exit === null) {
    show?.(run);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    /** @type {Run} */
    const next = await ask("GET", `runs/${lane}`);
    if (next.id !== run.id) return null;
    run = next;
  }
  return run;
}

/** @type {Promise<unknown>} */
let starting = Promise.resolve();

/**
 * Runs a command that writes nothing, in place of the lane's last. Gives null if a later one replaced it.
 * @param {string} lane
 * @param {Command} command
 */
export async function glance(lane, command) {
  const started = starting
    .then(() => ask("DELETE", `runs/${lane}`))
    .then(() => ask("POST", `runs/${lane}`, command));
  starting = started.catch(() => {});
  const run = await follow(lane, await started);
  return run?.cancelled ? null : run;
}
