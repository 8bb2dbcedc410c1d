"""What folders, failing calls and blame add to an audit."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator

import audits
from measure import Argument, Bench, Figure, alternate, ratios, run

FEW, MANY = 200, 3200
CALLS = 300
STRACE_LOOP = """for n in $(seq "$1"); do
  strace -f -o /dev/null -P "$PWD/text.gz" -e trace=read -e inject=read:error=EIO:when=$((n % 8 + 1)) \\
    gzip -dc text.gz
done 2>/dev/null; true"""


def make_folder(bench: Bench, name: str, files: int, size: int) -> str:
    draw = random.Random(0)
    for number in range(files):
        path = bench.folder / name / str(number // 100) / f"{number % 100}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(draw.randbytes(size))
    return name


def reading_one_file(folder: str, cases: int) -> list[Argument]:
    """The reader's own time is the same in every folder."""
    flips = ["--kinds", "bit", "--cases", str(cases), "--partial-output"]
    return [folder, *flips, "--", "cat", "{}/0/0.bin"]


def seconds_a_case(bench: Bench, folder: str) -> float:
    """What more cases add to scathe's own processor time. That leaves out the copies that each run makes."""
    few, many = (audits.cost(bench, ["-j1", *reading_one_file(folder, cases)]).own for cases in (FEW, MANY))
    return (many - few) / (MANY - FEW)


def folders(bench: Bench) -> Iterator[Figure]:
    make_folder(bench, "small", 10, 4096)
    make_folder(bench, "large", 10_000, 4096)
    race = {"small": lambda: seconds_a_case(bench, "small"), "large": lambda: seconds_a_case(bench, "large")}
    times = alternate(race, bench.rounds)
    yield Figure(
        "a case among 10,000 files against one among 10", "2 x", ratios(*reversed(times.values())), "x"
    )

    def memory(folder: str) -> float:
        audit = audits.command(bench, reading_one_file(folder, 20))
        return run(audit, cwd=bench.folder, ok=audits.VERDICTS).peak_megabytes

    yield Figure("memory for 10 files of 4 kB", "", [memory("small")], "MB")
    yield Figure(
        "memory for 10 files of 50 MB", "", [memory(make_folder(bench, "heavy", 10, 50_000_000))], "MB"
    )


def failing_calls(bench: Bench) -> Figure:
    packed = subprocess.run(["gzip"], input=audits.text(600_000), stdout=subprocess.PIPE, check=True).stdout
    (bench.folder / "text.gz").write_bytes(packed)
    audit = ["text.gz", "--kinds", "read-error", "--cases", str(CALLS), "--", "gzip", "-dc", "{}"]
    loop = ["sh", "-c", STRACE_LOOP, "sh", str(CALLS)]
    race = {
        "scathe": lambda: audits.seconds(bench, audit, cores=1),
        "strace": lambda: run(loop, cwd=bench.folder, cores=1).seconds,
    }
    times = alternate(race, bench.rounds)
    return Figure("--io against a loop over strace", "1 x", ratios(times["strace"], times["scathe"]), "x")


def blame(bench: Bench) -> Figure:
    """Every case is a finding. A map of the user's states no checks, so it leaves nothing to look up."""
    (bench.folder / "text").write_bytes(audits.text(20_000))
    subprocess.run([sys.executable, "-m", "zipfile", "-c", "text.zip", "text"], cwd=bench.folder, check=True)
    size = (bench.folder / "text.zip").stat().st_size
    whole = {"regions": [{"start": 0, "end": size, "name": "all", "role": "payload"}]}
    (bench.folder / "map.json").write_text(json.dumps(whole))
    audit = ["text.zip", "--kinds", "bit", "--cases", str(MANY), "--", "cat", "{}"]
    race = {
        "with": lambda: audits.seconds(bench, audit, cores=1),
        "without": lambda: audits.seconds(bench, ["--map", "map.json", *audit], cores=1),
    }
    times = alternate(race, bench.rounds)
    return Figure("a run with blame against one without", "", ratios(times["with"], times["without"]), "x")


def figures(bench: Bench) -> Iterator[Figure]:
    yield from folders(bench)
    yield failing_calls(bench)
    yield blame(bench)
