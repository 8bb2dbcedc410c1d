"""Audits common readers, and prints the tables of docs/findings.md."""

import argparse
import json
import math
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from survey import confirm
from survey.subjects import CALLS, FAULTS, RANKED, READERS, Reader

BENCH = Path(__file__).resolve().parent
SURVEY = BENCH / "survey"
#: PASS, findings, and UNKNOWN.
FINISHED = (0, 10, 12)
#: A fifth of a plan's cases are uniformly random flips.
RANKING_CASES = 1000
READER_CASES = 200
CALL_CASES = 30
NUMBERS = """
seq 20000 > n.txt
lz4 -q n.txt n.txt.lz4
bzip2 -k n.txt
brotli n.txt
zip -qX n.zip n.txt
sqlite3 n.db 'create table t(n)' '.import n.txt t'
"""

Row = dict[str, Any]


@dataclass(frozen=True)
class Survey:
    scathe: Path
    folder: Path

    def prepare(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for name in ("readers.py", "readers.mjs", "package.json"):
            # An audit stops if its reader is replaced, and another table may be under way.
            if not (self.folder / name).exists():
                shutil.copy(SURVEY / name, self.folder)
        if not (self.folder / "node_modules").exists():
            subprocess.run(["npm", "install", "--silent"], cwd=self.folder, check=True)
        if not (self.folder / "rows.csv").exists():
            subprocess.run([sys.executable, SURVEY / "files.py"], cwd=self.folder, check=True)
        if not (self.folder / "n.txt").exists():
            subprocess.run(["sh", "-ec", NUMBERS], cwd=self.folder, check=True)

    def audit(self, file: str, reader: Reader, *options: str) -> list[Row]:
        """The rows of an audit. One that finished earlier is not run again."""
        out = self.folder / "evidence" / "-".join([file, *reader.call.split()[:2], *options[1:]])
        if not (out / "summary.json").exists():
            shutil.rmtree(out, ignore_errors=True)
            command = [str(self.scathe), "audit", file, "--jobs=1", f"--out={out}", *options, *flags(reader)]
            ran = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            if ran.returncode not in FINISHED:
                sys.exit(f"{shlex.join(command)} exited {ran.returncode}:\n{ran.stderr}")
        lines = subprocess.check_output([self.scathe, "report", out, "--format=jsonl"], text=True)
        return [json.loads(line) for line in lines.splitlines()]

    def name(self, reader: Reader) -> str:
        if reader.is_command:
            return subprocess.check_output([reader.package, "--version"], text=True).strip()
        if reader.is_node:
            manifest = self.folder / "node_modules" / reader.package / "package.json"
            return f"{reader.package} {json.loads(manifest.read_text())['version']} (npm)"
        number = platform.python_version() if reader.package == "Python" else version(reader.package)
        return f"{reader.package.removesuffix('-python-headless')} {number}"

    def ranking(self) -> Iterator[list[str]]:
        yield ["data", "format and settings", "reader", "bytes", "unnoticed flips", "95% interval"]
        for data in dict.fromkeys(entry.data for entry in RANKED):
            ranked = []
            for entry in (entry for entry in RANKED if entry.data == data):
                rows = self.audit(entry.file, entry.reader, "--cases", str(RANKING_CASES))
                flips = [row["outcome"] for row in rows if row["lane"] == "uniform"]
                ranked.append((flips.count("silent_error") / len(flips), len(flips), entry))
            for share, flips_tried, entry in sorted(ranked, key=lambda item: item[0]):
                size = (self.folder / entry.file).stat().st_size
                interval = " to ".join(f"{end:.0%}" for end in wilson(share, flips_tried))
                yield [data, entry.setting, entry.reader.package, f"{size:,}", f"{share:.1%}", interval]

    def faults(self) -> Iterator[list[str]]:
        yield ["reader", "fault", "blame", "`scathe audit ...`", "without scathe", "search of its issues"]
        for fault in FAULTS:
            reader = fault.reader
            [row] = self.audit(fault.file, reader, "--damage", fault.damage)
            if row["outcome"] not in ("silent_error", "crash") and "panic" not in row["notes"]:
                print(f"{reader.package} no longer fails on {fault.file}: {fault.what}", file=sys.stderr)
                continue
            command = shlex.join([fault.file, "--damage", fault.damage, *flags(reader)[:2]])
            seen = confirm.observe(self.folder, reader.call, reader.is_node, fault.file, fault.damage)
            blame = (row["blame"] or "unknown") if row["outcome"] == "silent_error" else "-"
            yield [self.name(reader), fault.what, blame, f"`{command}`", seen, link(fault.report)]

    def readers(self) -> Iterator[list[str]]:
        yield ["file", "reader", "function", "silent flips", "silent cuts", "crash or hang", "panic"]
        for file, readers in READERS.items():
            for reader in readers:
                rows = self.audit(file, reader, "--cases", str(READER_CASES))
                died = sum(row["outcome"] in ("crash", "hang") for row in rows)
                panics = sum("panic" in row["notes"] for row in rows)
                counts = [silent(rows, "bit"), silent(rows, "truncate"), str(died or "-"), str(panics or "-")]
                yield [file, self.name(reader), f"`{reader.call}`", *counts]

    def calls(self) -> Iterator[list[str]]:
        yield ["command", "silent, of the faults that fired", "after"]
        for file, command in CALLS:
            rows = self.audit(file, Reader(command.split()[0], command), "--cases", str(CALL_CASES), "--io")
            fired = [row for row in rows if row["outcome"] != "not_fired"]
            wrong = [row["damage"] for row in fired if row["outcome"] == "silent_error"]
            yield [f"`{command}`", f"{len(wrong)} of {len(fired)}", ", ".join(sorted(set(wrong))) or "-"]


def silent(rows: list[Row], damage: str) -> str:
    outcomes = [row["outcome"] for row in rows if row["damage"] == damage]
    return f"{outcomes.count('silent_error')} of {len(outcomes)}"


def flags(reader: Reader) -> list[str]:
    if reader.is_command:
        return ["--", *shlex.split(reader.call)]
    if reader.is_node:
        return ["--node", f"readers.mjs:{reader.call}"]
    return ["--python", f"readers:{reader.call}", "--interpreter", sys.executable]


def wilson(share: float, trials: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    spread = 1.96**2 / trials
    middle = (share + spread / 2) / (1 + spread)
    reach = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def link(report: str) -> str:
    if not report:
        return "not found in a search"
    return f"reported in [{report}](https://github.com/{report.replace('#', '/issues/')})"


def print_table(rows: Iterable[list[str]]) -> None:
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if number == 0:
            print("|" + "---|" * len(row))
    print()


def main() -> None:
    tables = {
        "ranking": Survey.ranking,
        "faults": Survey.faults,
        "readers": Survey.readers,
        "calls": Survey.calls,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scathe", type=Path, help="the binary to use (default: build a release)")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the files and the evidence")
    parser.add_argument(
        "--tables", nargs="*", choices=tables, default=tables, help="with none, only write the files"
    )
    options = parser.parse_args()
    if options.scathe is None and options.tables:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=BENCH.parent, check=True)
    survey = Survey(
        (options.scathe or BENCH.parent / "target/release/scathe").resolve(), options.out.resolve()
    )
    survey.prepare()
    for name in options.tables:
        print_table(tables[name](survey))


if __name__ == "__main__":
    main()
