// The warm worker behind --node: imports the user's function, and answers scathe's requests with it.
//
// node -e THIS_TEXT FOLDER MODULE FUNCTION TAKES
"use strict";

const files = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { createInterface } = require("node:readline");
const { pathToFileURL } = require("node:url");

// The most characters of an error that are passed on.
const MAX_MESSAGE = 16000;
// The most levels of a result that are read.
const MAX_DEPTH = 1000;

// After a name, this asks for its JSON Schema. No identifier has a tilde.
const SCHEMA = "~schema";

// The stream that the function was given for this case. A lazy result reads from it after the call.
let given;

// What the function is given, by the value of --takes.
const ARGUMENTS = {
  path: (path) => path,
  bytes: (path) => files.readFileSync(path),
  text: (path) => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(files.readFileSync(path)),
  stream: (path) => (given = files.createReadStream(path, { fd: files.openSync(path) })),
};

/** A result keeps its content where it cannot be read. That is a limit of ours, and no refusal. */
class Opaque extends Error {}

/** Imports the user's function as Node would from their own folder. */
async function load(folder, moduleName, functionName, takes) {
  const resolved = createRequire(join(folder, "index.js")).resolve(moduleName);
  const exported = await import(resolved.startsWith("/") ? pathToFileURL(resolved).href : resolved);
  const names = functionName.split(".");
  const wantsSchema = names.at(-1) === SCHEMA && names.pop();
  // The exports of a CommonJS module may be known only as its default export.
  let found = names[0] in exported ? exported : exported.default;
  let owner;
  for (const name of names) {
    owner = found;
    found = found?.[name];
  }
  if (wantsSchema) {
    return () => jsonSchemaOf(found, resolved);
  }
  if (typeof found?.safeParseAsync === "function") {
    return (path) => found.safeParseAsync(readJson(path));
  }
  if (typeof found !== "function") {
    throw new TypeError(`${moduleName} exports no function ${functionName}`);
  }
  const isCompiledByAjv = "schema" in found && "errors" in found;
  return isCompiledByAjv ? (path) => askAjv(found, path) : (path) => found.call(owner, ARGUMENTS[takes](path));
}

/** The text of the JSON Schema of what a zod 4 schema takes, and undefined for anything else. */
function jsonSchemaOf(found, modulePath) {
  if (!found?._zod) {
    return undefined;
  }
  const options = { io: "input", unrepresentable: "any" };
  const schema = found.toJSONSchema?.(options) ?? createRequire(modulePath)("zod/v4/core").toJSONSchema(found, options);
  return JSON.stringify(schema);
}

function readJson(path) {
  return JSON.parse(files.readFileSync(path, "utf8"));
}

/** Throws ajv's errors. An async validator throws them itself, and returns the data, which may be falsy. */
async function askAjv(validate, path) {
  const value = readJson(path);
  if (!(await validate(value)) && !validate.$async) {
    throw Object.assign(new Error(validate.errors[0].message), { errors: validate.errors });
  }
  return true;
}

/** The bytes of a result that is nothing but bytes, and otherwise undefined. */
function bytesOf(value) {
  if (value instanceof Uint8Array || value instanceof DataView) {
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  }
  return value instanceof ArrayBuffer ? Buffer.from(value) : undefined;
}

/** Reads a lazy result to its end, since a reader may notice damage only then. */
async function drained(value) {
  if (value instanceof Blob || value instanceof Response) {
    return value.arrayBuffer();
  }
  if (!value?.[Symbol.asyncIterator] && !(value?.[Symbol.iterator] && value.next)) {
    return value;
  }
  const items = [];
  for await (const item of value) {
    items.push(item);
  }
  // Where one chunk of a stream ends is chance.
  const chunks = items.map((item) => (value.readableEncoding ? Buffer.from(item) : bytesOf(item)));
  return chunks.length > 0 && chunks.every(Boolean) ? Buffer.concat(chunks) : items;
}

/** A value as JSON can hold it, with nothing lost. `parents` are the objects that it lies in. */
async function tree(lazy, parents) {
  const value = await drained(await lazy);
  if (typeof value === "number") {
    return Object.is(value, -0) ? { $number: "-0" } : Number.isFinite(value) ? value : { $number: `${value}` };
  }
  if (value === null || typeof value === "string" || typeof value === "boolean") {
    return value;
  }
  if (typeof value !== "object") {
    return { [`$${typeof value}`]: String(value) };
  }
  if (parents.includes(value)) {
    return { $parent: parents.indexOf(value) };
  }
  if (parents.length >= MAX_DEPTH) {
    throw new Opaque(`it nests deeper than ${MAX_DEPTH} levels`);
  }
  const bytes = bytesOf(value);
  return bytes ? { $bytes: bytes.toString("base64") } : objectTree(value, [...parents, value]);
}

/** The tree of an object. What JSON has no word for goes under a key that begins with `$`. */
async function objectTree(value, parents) {
  const type = value.constructor?.name;
  if (typeof value.toJSON === "function") {
    return tree(value.toJSON(), parents);
  }
  if (value instanceof RegExp) {
    return { $RegExp: String(value) };
  }
  const members = Object.create(null);
  if (value[Symbol.iterator]) {
    const items = [];
    for (const item of value) {
      items.push(await tree(item, parents));
    }
    if (ArrayBuffer.isView(value) || (Array.isArray(value) && properties(value).length === 0)) {
      return items;
    }
    members[`$${type}`] = items;
  } else if (value instanceof Error) {
    members[`$${type}`] = value.message;
  } else if (hidesItsContent(value)) {
    throw new Opaque(`a ${type} in it keeps its content private`);
  }
  for (const [key, member] of properties(value)) {
    members[key] = await tree(member, parents);
  }
  return members;
}

/** An object's properties, without an array's items. Those that it does not list count if they hold plain data. */
function properties(value) {
  const isItem = (key) => Array.isArray(value) && (key === "length" || /^\d+$/.test(key));
  const listed = Object.entries(value).filter(([key]) => !isItem(key));
  const unlisted = [];
  // An error's stack says nothing of the data.
  let owner = value instanceof Error ? null : value;
  for (; ![null, Object.prototype, Array.prototype].includes(owner); owner = Object.getPrototypeOf(owner)) {
    for (const key of Object.getOwnPropertyNames(owner).filter((name) => !isItem(name))) {
      const { get, enumerable } = Object.getOwnPropertyDescriptor(owner, key);
      if (owner === value ? !enumerable : get && !String(get).includes("[native code]")) {
        unlisted.push([key, plainData(value, key)]);
      }
    }
  }
  return [...listed, ...unlisted].filter(([, member]) => member !== undefined);
}

/** A property's value, unless that fails or leads to other instances. Those may have no end, or be a connection. */
function plainData(value, key) {
  const isPlain = (member, parents) => {
    if (typeof member !== "object" || member === null || member instanceof Date || bytesOf(member)) {
      return typeof member !== "function";
    }
    const isContainer = [null, Object.prototype, Array.prototype].includes(Object.getPrototypeOf(member));
    const inner = [...parents, member];
    return isContainer && !parents.includes(member) && Object.values(member).every((one) => isPlain(one, inner));
  };
  try {
    const member = value[key];
    return isPlain(member, []) ? member : undefined;
  } catch {
    return undefined;
  }
}

/** Whether an instance of a class may keep data in native code or in `#private` fields. */
function hidesItsContent(value) {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null || prototype === Object.prototype) {
    return false;
  }
  return Object.keys(value).length === 0 || /\bthis\.#/.test(String(prototype.constructor));
}

/** Turns a result into the bytes that are compared. Each parallel job has a `folder` of its own. */
async function render(lazy, folder) {
  const value = await drained(lazy);
  if (typeof value === "string") {
    return Buffer.from(value);
  }
  return bytesOf(value) ?? Buffer.from(`${JSON.stringify(await tree(value, []))}\n`.replaceAll(folder, "{dir}"));
}

function describe(error) {
  if (!(error instanceof Error) && !error?.message) {
    return (JSON.stringify(error) ?? String(error)).slice(0, MAX_MESSAGE);
  }
  // ajv's message does not say where the errors are.
  const details = error.errors?.[0]?.keyword ? `\n${JSON.stringify(error.errors)}` : "";
  return `${error.name}: ${error.message}${details}`.slice(0, MAX_MESSAGE);
}

/** Runs one case, stores its output, and returns the reply without its id. */
async function answer(call, name, request) {
  process.chdir(request.dir);
  let output;
  try {
    const value = await call(request.path);
    if (value === undefined || value === null) {
      return { ok: true, none: true, streamed: 0 };
    }
    // zod's safeParse returns its error.
    if (value.success === false && value.error?.issues) {
      throw value.error;
    }
    output = await render(value, request.dir);
  } catch (error) {
    if (error instanceof Opaque) {
      const unreadable =
        `what ${name} returns cannot be read in full, so wrong data in it could go unseen: ${error.message}. ` +
        "Give --node a function that returns the data itself";
      return { ok: true, unreadable, streamed: 0 };
    }
    // A lone surrogate, which a cut can leave, is no JSON to scathe.
    return { ok: false, error: Buffer.from(describe(error)).toString() };
  }
  try {
    files.writeFileSync(request.stream, output, { flag: "r+" });
  } catch (error) {
    return { ok: false, error: describe(error), unwritten: true };
  }
  return { ok: true, streamed: output.length };
}

async function serve(folder, moduleName, functionName, takes) {
  // What the function prints moves to stderr, out of the way of the protocol.
  const send = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  // A script that is also a command must not take itself for the main module.
  process.argv.splice(1, Infinity, "scathe-worker");
  const call = await load(folder, moduleName, functionName, takes);
  send('{"ready": true}\n');
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    const reply = await answer(call, functionName, request);
    given?.destroy();
    // Node may queue writes to a pipe, and all of a case's stderr must be out before its reply.
    await new Promise((flushed) => process.stderr.write("", flushed));
    send(`${JSON.stringify({ id: request.id, ...reply })}\n`);
  }
}

serve(...process.argv.slice(1)).catch((error) => {
  console.error(describe(error).split("\nRequire stack:")[0]);
  process.exit(1);
});
