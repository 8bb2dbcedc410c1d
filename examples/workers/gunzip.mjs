// A warm worker for Node's gzip decoder:
//   scathe audit FILE.gz --worker -- node examples/workers/gunzip.mjs
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { gunzipSync } from "node:zlib";

const say = (message) => console.log(JSON.stringify(message));

say({ ready: true });
for await (const line of createInterface({ input: process.stdin })) {
  const { id, path, out } = JSON.parse(line);
  try {
    writeFileSync(out, gunzipSync(readFileSync(path)));
    say({ id, ok: true });
  } catch (error) {
    say({ id, ok: false, error: error.message });
  }
}
