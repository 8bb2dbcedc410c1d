"""Files with one small hole each, which `--every` or a search by hand finds. The first ten have no map."""

import csv
import random
import struct
import subprocess
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import h5py
import numpy
import pyarrow
import pyarrow.parquet

Row = dict[str, Any]

# Too short to be met by chance, and too random to compress.
KEY = random.Random(1).randbytes(64)


@dataclass
class Hole:
    name: str
    write: Callable[[Path], object]
    reader: str
    # Whether a silent error is this hole's, given the file's content.
    is_hit: Callable[[Row, bytes], bool]


def log(lines: int, seed: int = 0) -> bytes:
    draw = random.Random(seed)
    return b"".join(b"%d %x\n" % (line, draw.getrandbits(40)) for line in range(lines))


def shell(script: str) -> Callable[[Path], object]:
    """The script finds the files `a`, `key` and `z`, and writes `file`."""

    def write(path: Path) -> None:
        for name, content in [("a", log(40_000)[: 5 << 17]), ("key", KEY), ("z", log(40_000, 1)[: 5 << 17])]:
            (path.parent / name).write_bytes(content)
        subprocess.run(["sh", "-ec", script], cwd=path.parent, check=True, capture_output=True)

    return write


def around_the_key(checked: str, unchecked: str) -> Callable[[Path], object]:
    part = f"split -b 8k --filter '{checked}'"
    return shell(f"{{ head -c 200k a | {part}; {unchecked} < key; head -c 200k z | {part}; }} > file")


def two_members(command: str) -> Callable[[Path], object]:
    return shell(f"{{ head -c 60000 a | {command}; head -c 40000 z | {command}; }} > file")


def duck(path: Path) -> None:
    draw = random.Random(1)
    rows = [
        (row, draw.choice(["sales", "rent", "tax"]), round(draw.uniform(0, 9999), 2)) for row in range(600)
    ]
    with (path.parent / "rows.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    with duckdb.connect(path) as connection:
        connection.execute(f"create table t as from '{path.parent}/rows.csv'")


def records(path: Path) -> None:
    parts = [zlib.compress(log(500 + 70 * seed, seed)) for seed in range(9)]
    framed = [struct.pack(">I", len(part)) + part + struct.pack(">I", zlib.crc32(part)) for part in parts]
    path.write_bytes(b"records v1\n" + b"".join(framed))


def indexed(path: Path) -> None:
    index = body = b""
    for number in range(40):
        block = zlib.compress(log(400, number))
        index += struct.pack("<II", 8 * 40 + 4 + len(body), len(block))
        body += b"\x07\x01" * (number == 23) + block
    path.write_bytes(index + struct.pack("<I", zlib.crc32(index)) + body)


def hdf5(path: Path, latest: bool = False) -> None:
    values = numpy.random.default_rng(0).random((200, 50))
    with h5py.File(path, "w", libver="latest" if latest else "earliest") as file:
        file.create_dataset("values", data=values, chunks=(50, 50), fletcher32=True, compression="gzip")
        if latest:
            file.create_dataset("key", data=numpy.frombuffer(KEY, "u1"), chunks=64)


def parquet(path: Path) -> None:
    table = pyarrow.table({"amount": numpy.random.default_rng(0).random(20_000)})
    pyarrow.parquet.write_table(table, path, write_page_checksum=True, store_schema=False)


def dated_members(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for seed in range(30):
            archive.writestr(zipfile.ZipInfo(str(seed)), log(300, seed), zipfile.ZIP_DEFLATED)


def is_flip(row: Row, content: bytes) -> bool:
    return row["damage"] in ("bit", "byte")


def is_cut(row: Row, content: bytes) -> bool:
    return bool(row["damage"] == "truncate" and row["offset"] > 100)


def is_word_swap(row: Row, content: bytes) -> bool:
    return bool(row["damage"] == "swap")


def is_in_key(row: Row, content: bytes) -> bool:
    return is_flip(row, content) and row["offset"] - content.index(KEY) in range(len(KEY))


def function(name: str) -> str:
    return f"--python hole_readers:{name}"


SQUASH = "mksquashfs a key z file -all-time 0 -mkfs-time 0"
EXT4 = "mkdir top; gzip < a > top/a; cp key top; mke2fs -t ext4 -O ^has_journal -d top file 1m"
HEX = "head -c 30000 a > part; objcopy -I binary -O srec part file"

HOLES = [
    Hole("lzip: a cut between members", two_members("lzip"), "-- lzip -dc {}", is_cut),
    Hole("lzop: a cut between members", two_members("lzop"), "--ok-exit 2 -- lzop -dc {}", is_cut),
    Hole(
        "squashfs: 64 raw bytes",
        shell(SQUASH),
        "--partial-output -- unsquashfs -p 1 -cat {} a key z",
        is_in_key,
    ),
    Hole("ext4: 64 raw bytes", shell(EXT4), "--partial-output -- debugfs -R 'cat key' {}", is_in_key),
    Hole(
        "ar: 64 raw bytes",
        shell("gzip -n a z; ar rc file a.gz key z.gz"),
        "--partial-output -- ar p {} key",
        is_in_key,
    ),
    Hole("DuckDB: swapped words", duck, function("duck"), is_word_swap),
    Hole(
        "cpio: swapped words",
        shell("head -c 9000 a > part; echo part | cpio -o -H crc > file"),
        "--refuse-if-stderr checksum -- cpio -i --to-stdout -F {}",
        is_word_swap,
    ),
    Hole("S-records: a cut between lines", shell(HEX), "-- objcopy -I srec -O binary {} {out}", is_cut),
    Hole("counted records: a cut between two", records, function("records"), is_cut),
    Hole("indexed blocks: 2 unchecked bytes", indexed, function("indexed"), is_flip),
    Hole("HDF5: metadata", hdf5, function("hdf5"), is_flip),
    Hole("HDF5: 64 unchecked bytes", lambda path: hdf5(path, latest=True), function("hdf5"), is_in_key),
    Hole("Parquet: the footer", parquet, function("parquet"), is_flip),
    Hole("zip: a member's time", dated_members, function("dated_members"), is_flip),
    Hole("gzip: a cut between members", two_members("gzip"), "-- gzip -dc {}", is_cut),
    Hole("bzip2: a cut between streams", two_members("bzip2"), "-- bzip2 -dc {}", is_cut),
    Hole("zstd: one unchecked frame", around_the_key("zstd", "zstd --no-check"), "-- zstd -dc {}", is_in_key),
    Hole("xz: one unchecked stream", around_the_key("xz -0", "xz -C none"), "-- xz -dc {}", is_in_key),
    Hole("LZ4: one unchecked frame", around_the_key("lz4", "lz4 --no-frame-crc"), "-- lz4 -dc {}", is_in_key),
    Hole(
        "tar: 64 bytes among a megabyte",
        shell("tar -cf file a key z"),
        "--partial-output -- tar -xOf {} key",
        is_in_key,
    ),
]
