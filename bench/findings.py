"""Audits common readers on small files from their own writers, and prints the table of docs/findings.md."""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import PIL.Image
import pyarrow
import pyarrow.parquet

REPOSITORY = Path(__file__).resolve().parent.parent
WORDS = "amber basalt cedar delta ember fjord granite heron iris juniper kelp larch".split()
FINDINGS_EXIT = 10

READERS = """
import PIL.Image, pyarrow.parquet

def image(path):
    return PIL.Image.open(path)

def table(path):
    return pyarrow.parquet.read_table(path, use_threads=False)

def checked_table(path):
    return pyarrow.parquet.read_table(path, use_threads=False, page_checksum_verification=True)
"""

WRITERS = """
chmod 644 a.csv b.csv
touch -d @1000000000 a.csv b.csv
gzip -nc a.csv > one.gz
zstd -qc a.csv > one.zst
xz -c a.csv > one.xz
bzip2 -c a.csv > one.bz2
lz4 -qc a.csv > one.lz4
brotli -c a.csv > one.br
gzip -nc b.csv | cat one.gz - > two.gz
zstd -qc b.csv | cat one.zst - > two.zst
xz -c b.csv | cat one.xz - > two.xz
bzip2 -c b.csv | cat one.bz2 - > two.bz2
lz4 -qc b.csv | cat one.lz4 - > two.lz4
tar --owner=0 --group=0 --numeric-owner --blocking-factor=1 -cf two.tar a.csv b.csv
zip -qX two.zip a.csv b.csv
sqlite3 rows.db 'pragma page_size=512' 'create table t(id integer primary key, name text, amount integer)' \\
    '.import --csv a.csv t'
"""


@dataclass(frozen=True)
class Subject:
    """One row of the table."""

    package: str
    file: str
    reader: str
    function: str = ""

    def arguments(self) -> list[str]:
        if self.function:
            return ["--python", f"readers.py:{self.function}", "--interpreter", sys.executable]
        return ["--", *shlex.split(self.reader)]

    def version(self) -> str:
        if self.function:
            return version(self.package)
        return subprocess.check_output(["dpkg-query", "-Wf", "${Version}", self.package], text=True)


SUBJECTS = [
    *(
        Subject(package, f"{members}.{extension}", f"{program} -dc {{}}")
        for package, program, extension in [
            ("gzip", "gzip", "gz"),
            ("zstd", "zstd", "zst"),
            ("xz-utils", "xz", "xz"),
            ("bzip2", "bzip2", "bz2"),
            ("lz4", "lz4", "lz4"),
        ]
        for members in ("one", "two")
    ),
    Subject("brotli", "one.br", "brotli -dc {}"),
    Subject("tar", "two.tar", "tar -xOf {}"),
    Subject("unzip", "two.zip", "unzip -p {}"),
    Subject("sqlite3", "rows.db", "sqlite3 {} 'select * from t'"),
    Subject("pillow", "picture.png", "Image.open, load", "image"),
    Subject("pillow", "picture.jpg", "Image.open, load", "image"),
    Subject("pyarrow", "rows.parquet", "read_table", "table"),
    Subject("pyarrow", "checked.parquet", "read_table, verifying pages", "checked_table"),
]


def write_files(folder: Path) -> None:
    # Of the generator's methods, only random() is promised to stay the same between versions of Python.
    draw = random.Random(1).random
    rows = [(number, WORDS[int(draw() * len(WORDS))], int(draw() * 10_000)) for number in range(80)]
    for name, half in (("a.csv", rows[:40]), ("b.csv", rows[40:])):
        (folder / name).write_text("".join(",".join(map(str, row)) + "\n" for row in half))
    subprocess.run(
        ["sh", "-ec", WRITERS], cwd=folder, check=True, env={"PATH": os.environ["PATH"], "TZ": "UTC"}
    )

    pixels = bytes(
        x * 8 + y * channel + int(draw() * 4) for y in range(16) for x in range(16) for channel in (0, 3, 6)
    )
    for name in ("picture.png", "picture.jpg"):
        PIL.Image.frombytes("RGB", (16, 16), pixels).save(folder / name)
    table = pyarrow.table(list(map(list, zip(*rows[:40], strict=True))), names=["id", "name", "amount"])
    pyarrow.parquet.write_table(table, folder / "rows.parquet")
    pyarrow.parquet.write_table(table, folder / "checked.parquet", write_page_checksum=True)
    (folder / "readers.py").write_text(READERS)


def audit(scathe: Path, folder: Path, subject: Subject, every: str) -> tuple[int, dict[str, int]]:
    """The number of cases, and how many had each outcome."""
    options = ["--every", every, "--json", "--out", f"{subject.file}-{every}"]
    command = [str(scathe), "audit", subject.file, *options, *subject.arguments()]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if ran.returncode not in (0, FINDINGS_EXIT):
        sys.exit(f"{shlex.join(command)} exited {ran.returncode}:\n{ran.stderr}")
    summary = json.loads(ran.stdout)
    return summary["cases"], summary["counts"]["off"]


def row(scathe: Path, folder: Path, subject: Subject) -> list[str]:
    (size, flipped), (_, cut) = (audit(scathe, folder, subject, every) for every in ("byte", "cut"))
    counts = [
        size,
        flipped["refusal"],
        flipped["harmless"],
        flipped.get("accepted", 0),
        flipped["silent_error"],
        cut["silent_error"],
    ]
    died = sum(outcomes["crash"] + outcomes["hang"] for outcomes in (flipped, cut))
    names = [f"`{subject.reader}`", f"{subject.package} {subject.version()}", subject.file]
    return [*names, *(f"{count:,}" for count in [*counts, died])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scathe", type=Path, help="the binary to use (default: build a release)")
    parser.add_argument("--out", type=Path, help="a new folder that keeps the files and the evidence")
    options = parser.parse_args()
    if options.out is not None and options.out.exists():
        parser.error(f"{options.out} exists; name a new folder")
    if options.scathe is None:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=REPOSITORY, check=True)
    scathe = (options.scathe or REPOSITORY / "target/release/scathe").resolve()

    with tempfile.TemporaryDirectory() as temporary:
        folder = options.out or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        write_files(folder)
        counts = ["bytes", "refused", "harmless", "accepted", "silent", "silent cuts", "crash or hang"]
        print(f"| reader | version | file | {' | '.join(counts)} |")
        print("|---|---|---|" + "--:|" * len(counts))
        for subject in SUBJECTS:
            print(f"| {' | '.join(row(scathe, folder, subject))} |", flush=True)


if __name__ == "__main__":
    main()
