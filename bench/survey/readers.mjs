// Each library's usual way to read a whole file. A function imports only the library that it tests.

import { createReadStream, readFileSync } from "node:fs";
import { pipeline } from "node:stream/promises";

export async function pakoUngzip(path) {
  const { ungzip } = await import("pako");
  return Buffer.from(ungzip(readFileSync(path)));
}

export async function fflateGunzip(path) {
  const { gunzipSync } = await import("fflate");
  return Buffer.from(gunzipSync(readFileSync(path)));
}

export async function fflateUnzip(path) {
  const { unzipSync } = await import("fflate");
  return Buffer.concat(Object.values(unzipSync(readFileSync(path))));
}

export async function jszipLoad(path) {
  const { default: JSZip } = await import("jszip");
  const archive = await JSZip.loadAsync(readFileSync(path));
  return Buffer.concat(await Promise.all(archive.file(/./).map((member) => member.async("nodebuffer"))));
}

export async function admZipEntries(path) {
  const { default: AdmZip } = await import("adm-zip");
  return Buffer.concat(new AdmZip(path).getEntries().map((member) => member.getData()));
}

export async function tarList(path) {
  const { list } = await import("tar");
  const pieces = [];
  await list({ file: path, onReadEntry: (member) => member.on("data", (piece) => pieces.push(piece)) });
  return Buffer.concat(pieces);
}

export async function hyparquetObjects(path) {
  const { asyncBufferFromFile, parquetReadObjects } = await import("hyparquet");
  return parquetReadObjects({ file: await asyncBufferFromFile(path) });
}

export async function arrowTable(path) {
  const { tableFromIPC } = await import("apache-arrow");
  return tableFromIPC(readFileSync(path))
    .toArray()
    .map((row) => row.toJSON());
}

export async function avscRecords(path) {
  const { default: avsc } = await import("avsc");
  const records = [];
  await pipeline(createReadStream(path), new avsc.streams.BlockDecoder(), async (decoded) => {
    for await (const record of decoded) records.push({ ...record });
  });
  return records;
}

export async function pngjsRead(path) {
  const { PNG } = await import("pngjs");
  return PNG.sync.read(readFileSync(path)).data;
}

export async function sharpRaw(path) {
  const { default: sharp } = await import("sharp");
  return sharp(readFileSync(path)).raw().toBuffer();
}
