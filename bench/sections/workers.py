"""A warm Python against a fresh one for each case, on one core, with the same function."""

import json
import subprocess
import sys
from collections.abc import Iterator

import audits
from measure import Bench, Figure, alternate, ratios

WARM_CASES = 5000
# A fresh Python is too slow to give it as many. A case takes what the larger plan adds to the smaller.
FRESH_CASES = (20, 80)

SAMPLES = """
import random, PIL.Image, pyarrow, pyarrow.parquet
random.seed(0)
PIL.Image.frombytes("RGB", (82, 82), random.randbytes(82 * 82 * 3)).save("sample.png")
columns = {"id": range(1000), "amount": [random.randrange(10**6) for _ in range(1000)]}
columns["name"] = [random.randbytes(2).hex() for _ in range(1000)]
pyarrow.parquet.write_table(pyarrow.table(columns), "sample.parquet")
"""
READERS = {
    "Pillow": ("sample.png", "import PIL.Image\ndef read(path): return PIL.Image.open(path).tobytes()"),
    "pyarrow": (
        "sample.parquet",
        "import pyarrow.csv, pyarrow.parquet\n"
        "def read(path):\n"
        "    sink = pyarrow.BufferOutputStream()\n"
        "    pyarrow.csv.write_csv(pyarrow.parquet.ParquetFile(path).read(use_threads=False), sink)\n"
        "    return sink.getvalue().to_pybytes()",
    ),
}
AS_COMMAND = "\nif __name__ == '__main__': import sys; sys.stdout.buffer.write(read(sys.argv[1]))\n"


def outcomes(bench: Bench) -> list[str]:
    rows = subprocess.check_output([bench.scathe, "report", "ev", "--format", "jsonl"], cwd=bench.folder)
    return [json.loads(row)["outcome"] for row in rows.splitlines()]


def library(bench: Bench, name: str, file: str) -> Iterator[Figure]:
    def seconds(cases: int, *reader: str) -> float:
        return audits.seconds(bench, [file, "--cases", str(cases), *reader], cores=1)

    warm = ("--interpreter", sys.executable, "--python", "reader:read")
    fresh = ("--", sys.executable, "reader.py", "{}")
    few, more = FRESH_CASES
    race = {
        "warm": lambda: seconds(WARM_CASES, *warm) / WARM_CASES,
        "fresh": lambda: (-seconds(few, *fresh) + seconds(more, *fresh)) / (more - few),
    }
    times = alternate(race, bench.rounds)
    expected = outcomes(bench)
    seconds(more, *warm)
    agreeing = sum(one == other for one, other in zip(outcomes(bench), expected, strict=True))
    yield Figure(f"{name}: warm", "", [1 / took for took in times["warm"]], "cases/s")
    yield Figure(f"{name}: warm against fresh", "100 x", ratios(times["fresh"], times["warm"]), "x")
    yield Figure(f"{name}: same outcome in {more} cases", "100%", [100 * agreeing / more], "%")


def figures(bench: Bench) -> Iterator[Figure]:
    subprocess.run([sys.executable, "-c", SAMPLES], cwd=bench.folder, check=True)
    for name, (file, source) in READERS.items():
        (bench.folder / "reader.py").write_text(source + AS_COMMAND)
        yield from library(bench, name, file)
