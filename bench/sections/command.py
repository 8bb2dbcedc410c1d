"""Commands: scathe against zzuf, AFL++, a Python loop and the floor, all changing one file a case."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import audits
from measure import Argument, Bench, Figure, alternate, ratios, run

HERE = Path(__file__).resolve().parent.parent
# The reader, its extension, and enough cases for a few seconds on 20 MB.
READERS = [("gzip", "gz", 50), ("zstd", "zst", 200), ("xz", "xz", 40)]
SMALL_CASES = 3000


def contestants(bench: Bench, tool: str, file: str, cases: int) -> dict[str, Callable[[], float]]:
    reader = [shutil.which(tool) or tool, "-dc"]
    one_bit = f"{1 / 8 / (bench.folder / file).stat().st_size:.12f}"

    def on_one_core(*command: Argument) -> Callable[[], float]:
        return lambda: run(command, cwd=bench.folder, cores=1, ok=(0, 1)).seconds

    return {
        "scathe": lambda: audits.seconds(bench, flips(tool, file, cases), cores=1),
        "zzuf": on_one_core("zzuf", "-q", "-c", "-C", "0", "-s", f"0:{cases}", "-r", one_bit, *reader, file),
        "the Python loop": on_one_core(sys.executable, HERE / "python_loop.py", str(cases), file, *reader),
        "the floor": on_one_core("./floor", str(cases), file, *reader),
    }


def afl_seconds(bench: Bench, tool: str, file: str, cases: int) -> float:
    """Plain spawning, by AFL++'s own count of its runs. It takes no file over 1 MB."""
    seeds, found = bench.folder / "seeds", bench.folder / "afl"
    for folder in (seeds, found):
        shutil.rmtree(folder, ignore_errors=True)
    seeds.mkdir()
    shutil.copy(bench.folder / file, seeds)
    quiet = ["NO_UI", "NO_AFFINITY", "SKIP_CPUFREQ", "I_DONT_CARE_ABOUT_MISSING_CRASHES"]
    fuzz = ["afl-fuzz", "-n", "-D", "-i", "seeds", "-o", "afl", "-E", str(cases), "--", tool, "-dc", "@@"]
    took = run(["env", *(f"AFL_{name}=1" for name in quiet), *fuzz], cwd=bench.folder, cores=1).seconds
    header, *_, last = (found / "plot_data").read_text().splitlines()
    runs = int(last.split(", ")[header.split(", ").index("total_execs")])
    return took * cases / runs


def flips(tool: str, file: str, cases: int) -> list[str]:
    """In the payload only, since flips aimed at the header would let the reader stop early."""
    return [file, "--kinds", "bit", "--regions", "payload", "--cases", str(cases), "--", tool, "-dc", "{}"]


def compressed(bench: Bench, tool: str, name: str, text: bytes) -> str:
    packed = subprocess.run([tool, "-3", "-c"], input=text, stdout=subprocess.PIPE, check=True).stdout
    (bench.folder / name).write_bytes(packed)
    return name


def verify_seconds(bench: Bench) -> float:
    anchor = hashlib.sha256((bench.folder / "ev/plan.json").read_bytes()).hexdigest()
    return run([bench.scathe, "verify", "ev", "--plan-sha256", anchor], cwd=bench.folder).seconds


def small(bench: Bench, tool: str, file: str) -> Iterator[Figure]:
    race = contestants(bench, tool, file, SMALL_CASES)
    race["AFL++"] = lambda: afl_seconds(bench, tool, file, SMALL_CASES)
    race["two cores"] = lambda: audits.seconds(bench, flips(tool, file, SMALL_CASES), cores=2)
    race["verify"] = lambda: verify_seconds(bench)
    times = alternate(race, bench.rounds)
    name, scathe = f"{tool}, 20 kB", times["scathe"]
    yield Figure(f"{name}: one core", "", [SMALL_CASES / took for took in scathe], "cases/s")
    for rival, target in [
        ("zzuf", "" if tool == "zstd" else "6 x"),
        ("AFL++", ""),
        ("the Python loop", ""),
        ("the floor", ""),
    ]:
        yield Figure(f"{name}: against {rival}", target, ratios(times[rival], scathe), "x")
    yield Figure(f"{name}: two cores against one", "1.8 x", ratios(scathe, times["two cores"]), "x")
    yield Figure(f"{name}: verify against the run", "20 x", ratios(times["two cores"], times["verify"]), "x")


def all_findings(bench: Bench) -> Figure:
    """The verifier's worst case: it rebuilds and hashes a damaged file and an output for each."""
    every = ["small.txt", "--kinds", "bit", "--cases", str(SMALL_CASES), "--", "cat", "{}"]
    race = {"run": lambda: audits.seconds(bench, every, cores=2), "verify": lambda: verify_seconds(bench)}
    times = alternate(race, bench.rounds)
    return Figure("cat, 20 kB: verify against the run", "20 x", ratios(times["run"], times["verify"]), "x")


def large(bench: Bench, tool: str, file: str, cases: int) -> Iterator[Figure]:
    def own_share() -> float:
        cost = audits.cost(bench, flips(tool, file, cases))
        return 100 * cost.own / cost.seconds

    race = contestants(bench, tool, file, cases) | {"share": own_share}
    times = alternate(race, bench.rounds)
    for rival in ["zzuf", "the Python loop", "the floor"]:
        yield Figure(f"{tool}, 20 MB: against {rival}", "", ratios(times[rival], times["scathe"]), "x")
    yield Figure(f"{tool}, 20 MB: scathe's own share", "under 10%", times["share"], "%")


def figures(bench: Bench) -> Iterator[Figure]:
    subprocess.run(["cc", "-O2", HERE / "floor.c", "-o", bench.folder / "floor"], check=True)
    text = audits.text(20_000_000)
    for tool, extension, _ in READERS:
        yield from small(bench, tool, compressed(bench, tool, f"small.{extension}", text[:20_000]))
    (bench.folder / "small.txt").write_bytes(text[:20_000])
    yield all_findings(bench)
    for tool, extension, cases in READERS:
        yield from large(bench, tool, compressed(bench, tool, f"large.{extension}", text), cases)
