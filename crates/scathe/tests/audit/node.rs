//! JavaScript functions as readers: `--node`.

use crate::sandbox;

const READERS: &str = r#"
import { createReadStream, readFileSync } from "node:fs";
import zlib from "node:zlib";
export function strict(path) {
  process.stdout.write("half a line");
  return zlib.gunzipSync(readFileSync(path));
}
export const lax = async (path) =>
  zlib.gunzipSync(readFileSync(path), { finishFlush: zlib.constants.Z_SYNC_FLUSH });
export const streamed = (path) => createReadStream(path).pipe(zlib.createGunzip());
export const nested = (path) => new Map([[1n, { rows: lax(path), from: process.cwd() }]]);
class Box { #rows; constructor(rows) { this.#rows = rows; } }
export const hidden = (path) => new Box(strict(path));
const firstByte = (path) => readFileSync(path)[0];
export const onArray = (path) => Object.assign([1], { name: firstByte(path) });
export const unlisted = (path) => Object.defineProperty({ rows: 1 }, "name", { value: firstByte(path) });
export function byGetter(path) {
  const name = firstByte(path);
  class Table {
    rows = 1;
    get names() { return [name]; }
    get copy() { return new Table(); }
    get closed() { throw new Error("closed"); }
  }
  return new Table();
}
"#;

#[test]
fn a_cut_is_refused_or_shows_in_whatever_the_function_returns() {
    let sandbox = sandbox();
    sandbox.write("readers.mjs", READERS);
    for (function, exit) in [("strict", 0), ("streamed", 0), ("lax", 10), ("nested", 10)] {
        sandbox.audit(&format!("rows.gz --cases 12 --node readers.mjs:{function}")).exits(exit);
    }
    sandbox.audit("rows.gz --node readers.mjs:hidden").exits(2).says("a Box in it keeps its content private");
}

#[test]
fn a_commonjs_module_is_imported_and_a_wrong_name_is_refused() {
    let sandbox = sandbox();
    sandbox.write("raw.cjs", "module.exports = { files: require('node:fs') };");
    sandbox.audit("rows.txt --cases 5 --node raw.cjs:files.readFileSync").exits(10);
    sandbox.audit("rows.txt --node raw.cjs:read").exits(2).says("exports no function read");
    sandbox.audit("rows.txt --node gone.mjs:read").exits(2).says("Cannot find module 'gone.mjs'");
    sandbox.audit("rows.txt --node raw.cjs").exits(2).says("--node takes file.mjs:FUNCTION");
}

#[test]
fn a_property_counts_wherever_it_is_kept() {
    let sandbox = sandbox();
    sandbox.write("readers.mjs", READERS);
    for function in ["onArray", "unlisted", "byGetter"] {
        sandbox.audit(&format!("rows.gz --damage byte:at=0 --node readers.mjs:{function}")).exits(10);
    }
}
