"""A Rust function against the same decoder as a command, through the library, on one core."""

import gzip
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import audits
from measure import Bench, Figure, alternate, ratios

REPOSITORY = Path(__file__).resolve().parents[2]
# Any audit lasts until the clock shows another second, which would hide the speed of a short one.
CASES = {"function": 100_000, "command": 5000}
SIZES = {"2 kB": 2000, "20 kB": 20_000}


def rate(program: Path, file: Path, way: str) -> float:
    core = str(min(os.sched_getaffinity(0)))
    printed = subprocess.check_output(["taskset", "-c", core, program, file, str(CASES[way]), way], text=True)
    seconds, cases = printed.split()
    return int(cases) / float(seconds)


def measure(bench: Bench, program: Path) -> Iterator[Figure]:
    for name, size in SIZES.items():
        file = bench.folder / "sample.gz"
        file.write_bytes(gzip.compress(audits.text(size), 3, mtime=0))
        rates = alternate({way: partial(rate, program, file, way) for way in CASES}, bench.rounds)
        yield Figure(f"{name}: function", "", rates["function"], "cases/s")
        yield Figure(f"{name}: against a command", "10 x", ratios(rates["function"], rates["command"]), "x")


def figures(bench: Bench) -> Iterator[Figure]:
    subprocess.run(["cargo", "build", "--release", "--locked", "--example=speed"], cwd=REPOSITORY, check=True)
    yield from measure(bench, REPOSITORY / "target/release/examples/speed")
