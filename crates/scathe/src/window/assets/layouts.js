// What a newcomer to a command needs to see: the fields that stay unfolded, and an example in each.

/** @typedef {import("./form.js").Form} Form */

/** A command with more arguments than this shows only the main ones unfolded. */
const FEW = 8;

/** In the order in which they are shown. @type {Record<string, string[]>} */
const MAIN_FLAGS = {
  audit: ["io", "http", "cases", "out", "serve", "python"],
  check: ["url", "flow", "out"],
  durability: ["read", "serve", "ack", "cases", "out"],
  mutate: ["python", "pydantic", "schema", "profile", "out"],
};

/** @type {Record<string, string>} */
const EXAMPLES = {
  command: "gzip -dc {}",
  decoder: "brotli -dc {}",
  form: "csrf=TOKEN",
  header: "Authorization: Bearer TOKEN",
  node: "read.mjs:load",
  pydantic: "models.py:Order",
  python: "read.py:load",
  ready: "redis-cli -p {port} ping",
  serve: "redis-server --dir {} --port {port}",
  url: "http://localhost:8000/upload",
};

/**
 * The flags that stay unfolded, beside the positional arguments.
 * @param {import("./catalogue.js").Definition} definition
 */
export function mainFlags({ name, arguments: all }) {
  const flags = all.filter(({ flag }) => flag);
  const chosen = (MAIN_FLAGS[name] ?? ["out"]).flatMap((wanted) => flags.filter(({ id }) => id === wanted));
  const required = flags.filter(({ required }) => required);
  return [...new Set([...required, ...(all.length <= FEW ? flags : chosen)])];
}

/**
 * An example for each field. What the program is depends on other fields.
 * @param {Form} form
 * @returns {Record<string, string>}
 */
export function examples(form) {
  const { name } = form.definition;
  const has = (/** @type {string} */ id) => form.values(id).length > 0;
  const keys = "redis-cli -p {port} keys *";
  if (name === "mutate")
    return { ...EXAMPLES, command: "python3 validate.py {}", python: "validate.py:check" };
  if (name === "durability") {
    const [command, read] = has("serve")
      ? ["redis-cli -p {port} set a 1", keys]
      : ["sqlite3 {}/s.db 'insert into t values (1)'", "sqlite3 {}/s.db 'select * from t'"];
    return { ...EXAMPLES, command, read, ack: String.raw`saved (\S+)`, python: "store.py:save" };
  }
  if (has("serve")) return { ...EXAMPLES, command: keys };
  if (has("http")) return { ...EXAMPLES, command: "curl -fsS {}" };
  return EXAMPLES;
}
