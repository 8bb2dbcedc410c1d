"""Writes the survey's files into the current folder, each with its format's own writer."""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"

import gzip
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import duckdb
import fastavro
import gguf
import h5py
import lmdb
import netCDF4
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq
import pysam
import safetensors.numpy
import soundfile
import tifffile
import torch
from PIL import Image

WORDS = "amber basalt cedar delta ember fjord granite heron iris juniper kelp larch".split()
ROWS = 2000

ARCHIVES = """
split -n l/2 -d rows.csv half
chmod 644 half0?
touch -d @1000000000 half0?
for half in half0?; do
  gzip -nc $half >> rows.csv.gz
  zstd -qc $half >> rows.csv.zst
  zstd -qc --no-check $half >> unchecked.csv.zst
  xz -c $half >> rows.csv.xz
  bzip2 -c $half >> rows.csv.bz2
  lz4 -qc $half >> rows.csv.lz4
done
tar --owner=0 --group=0 --numeric-owner -cf rows.tar half0?
gzip -nk rows.tar
zip -qX rows.zip half0?
rm half0?
"""


def tables(random: np.random.RandomState) -> None:
    table = pa.table(
        {
            "id": np.arange(ROWS),
            "name": random.choice(WORDS, ROWS),
            "amount": random.randint(0, 1_000_000, ROWS) / 100,
        }
    )
    pa.csv.write_csv(table, "rows.csv")
    subprocess.run(["sh", "-ec", ARCHIVES], check=True, env={"PATH": os.environ["PATH"], "TZ": "UTC"})

    pq.write_table(table, "rows.parquet")
    pq.write_table(table, "checked.parquet", write_page_checksum=True)
    pq.write_table(table, "gzip.parquet", compression="gzip")
    pa.orc.write_table(table, "rows.orc", compression="zlib")
    for name, new in (("rows.arrow", pa.ipc.new_file), ("rows.arrows", pa.ipc.new_stream)):
        with new(name, table.schema) as writer:
            writer.write_table(table, max_chunksize=ROWS // 2)

    types = {"id": "long", "name": "string", "amount": "double"}
    schema = {"type": "record", "name": "row", "fields": [{"name": n, "type": t} for n, t in types.items()]}
    for codec in ("deflate", "snappy"):
        with open(f"{codec}.avro", "wb") as file:
            fastavro.writer(file, schema, table.to_pylist(), codec, sync_marker=bytes(range(16)))

    rows = [tuple(row.values()) for row in table.to_pylist()]
    with closing(sqlite3.connect("rows.sqlite")) as database, database:
        database.execute("create table t(id integer primary key, name text, amount real)")
        database.executemany("insert into t values (?, ?, ?)", rows)
    with duckdb.connect("rows.duckdb") as connection:
        connection.execute("create table t as from 'rows.parquet'")
    with (
        lmdb.open("rows.lmdb", subdir=False, lock=False) as environment,
        environment.begin(write=True) as put,
    ):
        for number, name, amount in rows:
            put.put(b"%05d" % number, f"{name},{amount}".encode())


def arrays(random: np.random.RandomState) -> None:
    array = random.normal(size=(100, 100)).astype("f4")
    np.save("array.npy", array)
    np.savez("array.npz", array=array)
    safetensors.numpy.save_file({"array": array}, "array.safetensors")

    torch.save({"array": torch.from_numpy(array)}, "array.pt")

    model = gguf.GGUFWriter("array.gguf", "llama")
    model.add_tensor("array", array)
    model.write_header_to_file()
    model.write_kv_data_to_file()
    model.write_tensors_to_file()
    model.close()

    for name, version, is_summed in (
        ("array", None, False),
        ("summed", None, True),
        ("latest", "latest", True),
    ):
        with h5py.File(f"{name}.h5", "w", libver=version) as file:
            file.create_dataset("array", data=array, chunks=(25, 100), fletcher32=is_summed)
    with netCDF4.Dataset("array.nc", "w", format="NETCDF3_CLASSIC") as dataset:
        dimensions = [dataset.createDimension(name, 100) for name in "yx"]
        dataset.createVariable("array", "f4", dimensions)[:] = array


def media(random: np.random.RandomState) -> None:
    y, x = np.mgrid[:96, :96]
    pixels = (np.dstack([2 * x, 2 * y, x + y]) + random.randint(0, 24, (96, 96, 3))).astype("u1")
    for extension in ("png", "jpg"):
        Image.fromarray(pixels).save(f"picture.{extension}")
    tifffile.imwrite("picture.tif", pixels, rowsperstrip=24)
    tifffile.imwrite("deflate.tif", pixels, rowsperstrip=24, compression="zlib")

    sound = (8000 * np.sin(np.arange(16_000) / 5) + random.normal(0, 200, 16_000)).astype("i2")
    for extension in ("wav", "flac"):
        soundfile.write(f"sound.{extension}", sound, 8000)


def reads(random: np.random.RandomState) -> None:
    records = []
    for number in range(300):
        record = pysam.AlignedSegment()
        record.query_name = f"read{number}"
        record.flag = 4
        record.query_sequence = "".join(random.choice(list("ACGT"), 60))
        record.query_qualities = random.randint(20, 40, 60).tolist()
        records.append(record)
    for name, mode, options in (("reads.bam", "wb", []), ("reads.cram", "wc", [b"seqs_per_slice=100"])):
        with pysam.AlignmentFile(name, mode, header={"HD": {"VN": "1.6"}}, format_options=options) as file:
            for record in records:
                file.write(record)
    fastq = "".join(f"@{r.query_name}\n{r.query_sequence}\n+\n{r.query_qualities_str}\n" for r in records)
    Path("reads.fastq.gz").write_bytes(gzip.compress(fastq.encode(), mtime=0))


if __name__ == "__main__":
    # This generator's numbers are promised to stay the same between versions of NumPy.
    for write in (tables, arrays, media, reads):
        write(np.random.RandomState(1))
