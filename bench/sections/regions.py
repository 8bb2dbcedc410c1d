"""What mapping a 1 GiB file costs: memory on the files with the most regions, and time against hashing."""

import gzip
import io
import random
import sqlite3
import subprocess
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from measure import Bench, Figure, Usage, alternate, ratios, run

GIB = 1 << 30
MIB = 1 << 20


def noise() -> bytes:
    return random.Random(0).randbytes(MIB)


def repeat(path: Path, piece: bytes) -> None:
    batch = piece * max(1, MIB // len(piece))
    with path.open("wb") as file:
        while file.tell() < GIB:
            file.write(batch)


def through(command: list[str], data: bytes) -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def tar_of_large_files(path: Path) -> None:
    member = tarfile.TarInfo("noise")
    member.size = MIB
    repeat(path, member.tobuf() + noise())


def zip_of_small_files(path: Path) -> None:
    data = noise()[: 8 << 10]
    with zipfile.ZipFile(path, "w") as archive:
        for index in range(GIB // len(data)):
            archive.writestr(str(index), data)


def database(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"""
            pragma journal_mode = off;
            create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit {MIB})
            select i, zeroblob(1000) from n""")


def gzip_of_text(path: Path) -> None:
    text = io.BytesIO()
    text.writelines(b"%d\n" % number for number in random.Random(0).sample(range(10**9), 10**6))
    repeat(path, gzip.compress(text.getvalue()))


FILES: dict[str, Callable[[Path], None]] = {
    "tar of 1 MiB files": tar_of_large_files,
    "zstd of 1 MiB frames": lambda path: repeat(path, through(["zstd", "-c"], noise())),
    "zstd of 64-byte frames": lambda path: repeat(path, through(["zstd", "-c"], noise()[:51])),
    "zip of 8 KiB files": zip_of_small_files,
    "SQLite database": database,
    "gzip of text, which must be inflated": gzip_of_text,
}


def measure(bench: Bench, name: str, path: Path) -> Iterator[Figure]:
    usages: list[Usage] = []

    def mapping() -> float:
        usage = run([bench.scathe, "regions", "--json", path], cwd=bench.folder)
        usages.append(usage)
        return usage.seconds

    times = alternate(
        {"map": mapping, "hash": lambda: run(["sha256sum", path], cwd=bench.folder).seconds}, bench.rounds
    )
    yield Figure(f"1 GiB {name}: peak memory", "under 100 MB", [use.peak_megabytes for use in usages], "MB")
    yield Figure(f"1 GiB {name}: time", "", ratios(times["map"], times["hash"]), "x sha256sum")


def figures(bench: Bench) -> Iterator[Figure]:
    path = bench.folder / "file"
    for name, write in FILES.items():
        write(path)
        yield from measure(bench, name, path)
        path.unlink()
