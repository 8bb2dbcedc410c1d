"""Runs audits for the benchmark, and tells scathe's own cost from its readers'."""

import os
import random
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from measure import Argument, Bench, run

VERDICTS = (0, 10, 12)


@dataclass(frozen=True)
class OwnCost:
    """Of scathe and its supervisors, without the readers."""

    share_of_cpu: float
    peak_megabytes: float


def text(size: int) -> bytes:
    """Seeded words that compress about as English does."""
    draw = random.Random(0)
    words = ["".join(draw.choices("etaoinshrdlucmfw", k=draw.randint(2, 9))) for _ in range(5000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return " ".join(draw.choices(words, weights, k=size // 4)).encode()[:size]


def command(bench: Bench, arguments: Sequence[Argument]) -> list[Argument]:
    """The audit, into a new folder `ev`."""
    shutil.rmtree(bench.folder / "ev", ignore_errors=True)
    return [bench.scathe, "audit", "--out", "ev", *arguments]


def seconds(bench: Bench, arguments: Sequence[Argument], cores: int = 0) -> float:
    """The whole command: plan, controls, cases, seal, verification and summary."""
    return run(command(bench, arguments), cwd=bench.folder, cores=cores, ok=VERDICTS).seconds


def own_cost(bench: Bench, arguments: Sequence[Argument]) -> OwnCost:
    """Samples /proc while the audit runs. scathe's direct children are its supervisors."""
    quiet = subprocess.DEVNULL
    scathe = subprocess.Popen(command(bench, arguments), cwd=bench.folder, stdout=quiet, stderr=quiet)
    ticks: dict[str, int] = {}
    peak = 0
    while not (ended := os.wait4(scathe.pid, os.WNOHANG))[0]:
        with suppress(OSError, IndexError):  # a process ended while it was being read
            lists = Path(f"/proc/{scathe.pid}/task").glob("*/children")
            resident = 0
            for pid in [str(scathe.pid), *(pid for found in lists for pid in found.read_text().split())]:
                fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
                ticks[pid] = int(fields[11]) + int(fields[12])
                resident += int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
            peak = max(peak, resident)
        time.sleep(0.02)
    _, status, usage = ended
    scathe.returncode = os.waitstatus_to_exitcode(status)
    if scathe.returncode not in VERDICTS:
        raise RuntimeError(f"the audit {arguments} exited {scathe.returncode}")
    own_seconds = sum(ticks.values()) / os.sysconf("SC_CLK_TCK")
    return OwnCost(own_seconds / (usage.ru_utime + usage.ru_stime), peak * 1024 / 1e6)
