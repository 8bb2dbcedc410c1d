"""scathe's own share of `scathe genome` on two H. pylori assemblies.

The readers' share is found by running each case's worker again, bare, on the damaged file in the evidence.
All the rest counts as scathe's: controls, hashing, storing, verifying, and the libraries that write the
archives. To show it without those writers, the protocol is run again on the archives that they made.
"""

import json
import os
import resource
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import audits
from measure import Argument, Bench, Figure, ratios, run

REFERENCES = Path("/usr/share/doc/ragout/examples/H.Pylori/references")
ASSEMBLIES = [REFERENCES / "G27.fasta.gz", REFERENCES / "SJM180.fasta.gz"]
ADDRESS_SPACE = 2048 << 20
MOST_ROUNDS = 3
ROLES = ("target", "donor")


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """The wall time of some work, and the processor time of the processes that it starts."""

    def clocks() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    before = clocks()
    work()
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def bare_workers(bench: Bench, evidence: Path) -> list[tuple[float, float]]:
    spec = json.loads((evidence / "plan.json").read_text())["spec"]
    scratch = bench.folder / "scratch"
    scratch.mkdir(exist_ok=True)
    for sidecar in spec["sidecars"]:
        shutil.copy(evidence / "inputs" / sidecar["input"], scratch / sidecar["name"])
    worker: list[Argument] = [bench.scathe, "__read", spec["reader"]["arguments"][0], spec["opens"]]

    def read() -> None:
        with (bench.folder / "output").open("wb") as output:
            process = subprocess.Popen(worker, cwd=scratch, stdout=output, stderr=subprocess.DEVNULL)
            # On one core, the worker may have ended already.
            with suppress(ProcessLookupError):
                resource.prlimit(process.pid, resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
            if process.wait() in (2, 125):
                raise RuntimeError(f"{worker} did not start")

    costs = []
    for damaged in sorted(evidence.glob("cases/*/damaged")):
        shutil.copy(damaged, scratch / spec["opens"])
        costs.append(cost(read))
    return costs


def without_writers(bench: Bench, out: Path) -> None:
    for plan in out.glob("*/plan.json"):
        spec = json.loads(plan.read_text())["spec"]
        target, donor = (out / "archives" / spec["target"].replace("target", role) for role in ROLES)
        reader = ["--reader", spec["reader"]["arguments"][0], "--fasta", *ASSEMBLIES]
        audits.seconds(bench, [target, "--protocol", "axis5", "--donor", donor, *reader])


def figures(bench: Bench) -> list[Figure]:
    out = bench.folder / "run"
    command: list[Argument] = [bench.scathe, "genome", *ASSEMBLIES, "--out", out]
    wholes, protocols, readers = [], [], []
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    cores = os.sched_getaffinity(0)
    # On one core, wall times add up.
    os.sched_setaffinity(0, {min(cores)})
    try:
        for _ in range(min(bench.rounds, MOST_ROUNDS)):
            wholes.append(cost(partial(run, command, cwd=bench.folder)))
            protocols.append(cost(partial(without_writers, bench, out)))
            cases = [case for plan in out.glob("*/plan.json") for case in bare_workers(bench, plan.parent)]
            readers.append((sum(wall for wall, _ in cases), sum(cpu for _, cpu in cases)))
            shutil.rmtree(out)
    finally:
        os.sched_setaffinity(0, cores)

    def own_share(clock: int, wholes: list[tuple[float, float]]) -> list[float]:
        shares = ratios([times[clock] for times in readers], [times[clock] for times in wholes])
        return [100 * (1 - share) for share in shares]

    return [
        Figure("`genome` on G27 and SJM180, one core", "", [wall for wall, _ in wholes], "s"),
        Figure("scathe's own share of that time", "under 25%", own_share(0, wholes), "%"),
        Figure("scathe's own share of the processor time", "under 25%", own_share(1, wholes), "%"),
        Figure("the same without writing the archives", "under 25%", own_share(1, protocols), "%"),
    ]
