// Talks to scathe. Addresses are relative to this file's own, which holds the token.

/**
 * @typedef {object} Command
 * @property {string[]} words what follows `scathe`
 * @property {string} [program] the judged program, as one line
 * @property {Record<string, string>} [environment] the credentials that it needs
 * @property {string} [recipe_sha256] it runs only if its recipe still has this hash
 */

/**
 * @typedef {object} Run
 * @property {number} id
 * @property {string} line the command as one would type it, without its secrets
 * @property {string} command
 * @property {string | null} subject its first positional argument
 * @property {string | null} baseline
 * @property {boolean} updates_baseline whether it is to take the baseline's place
 * @property {import("./verdict.js").Standing[]} evidence the folders that it wrote or compared
 * @property {string | null} manifest the one that it wrote
 * @property {string | null} earlier_manifest the one whose files were in its way
 * @property {{now: string, recorded: string | null} | null} replayed the outcomes of a case that ran again
 * @property {string | null} saved the report that it wrote
 * @property {{done: number, total: number, unit: "bytes" | "cases"} | null} progress
 * @property {string} stdout
 * @property {string} stderr what a terminal would have shown
 * @property {Part[][]} said the same, message by message
 * @property {boolean} cut whether it printed more than was kept
 * @property {boolean} cancelled
 * @property {number | null} exit null while it runs
 */

/** @typedef {import("./message.js").Part} Part */

const POLL_MS = 120;
const TAB = crypto.randomUUID();

/** @param {string} route */
export function address(route) {
  return new URL(route, import.meta.url).href;
}

/**
 * Throws an Error that `messageOf` words for the user.
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} route
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function ask(method, route, body) {
  const response = await fetch(address(route), { method, body: JSON.stringify(body) }).catch(() => {
    throw new Error("scathe window has stopped; start it again, and open the new address that it prints");
  });
  if (response.ok) return response.json();
  if (response.headers.get("content-type") !== "application/json") throw new Error(await response.text());
  const { text, parts } = await response.json();
  throw new Error(text, { cause: parts });
}

/**
 * @param {unknown} error its `cause` may hold the parts of a message
 * @returns {Part[]}
 */
export function messageOf(error) {
  if (!(error instanceof Error)) return [{ text: String(error) }];
  return Array.isArray(error.cause) ? error.cause : [{ text: error.message }];
}

/**
 * Follows a run to its end. Gives null if another took its place first, or if it is no longer wanted.
 * @param {string} route
 * @param {Run} run
 * @param {(run: Run) => boolean} [goOn] is told of each state before the last, and says whether it is wanted
 * @returns {Promise<Run | null>}
 */
export async function follow(route, run, goOn) {
  // Most runs are short, so the first looks come sooner.
  for (let pause = 15; run.exit === null; pause = Math.min(2 * pause, POLL_MS)) {
    if (goOn?.(run) === false) return null;
    await new Promise((resolve) => setTimeout(resolve, pause));
    /** @type {Run} */
    const next = await ask("GET", route);
    if (next?.id !== run.id) return null;
    run = next;
  }
  return run;
}

/** Each tab has lanes of its own to glance in. @param {string} lane */
export function glanceRoute(lane) {
  return `glances/${lane}-${TAB}`;
}

/** @type {Promise<unknown>} */
let starting = Promise.resolve();

/**
 * Runs a command that writes nothing, in place of the lane's last. Gives null if a later one replaced it.
 * @param {string} lane
 * @param {Command} command
 */
export async function glance(lane, command) {
  const route = glanceRoute(lane);
  const started = starting.then(() => ask("DELETE", route)).then(() => ask("POST", route, command));
  starting = started.catch(() => {});
  const run = await follow(route, await started);
  return run?.cancelled ? null : run;
}
