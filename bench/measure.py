"""Times contestants in turn, so that a slow moment of the machine hits them alike."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Argument = str | Path


@dataclass(frozen=True)
class Bench:
    """What every section is given: the binary, an empty folder, and the number of rounds."""

    scathe: Path
    folder: Path
    rounds: int


@dataclass(frozen=True)
class Figure:
    """One row of the results."""

    measure: str
    target: str
    samples: Sequence[float]
    unit: str

    def row(self) -> str:
        low, middle, high = min(self.samples), statistics.median(self.samples), max(self.samples)
        spread = f"{rounded(low)} to {rounded(high)}" if len(self.samples) > 1 else ""
        return f"| {self.measure} | {self.target} | {rounded(middle)} {self.unit} | {spread} |"


@dataclass(frozen=True)
class Usage:
    """What one command cost."""

    seconds: float
    peak_megabytes: float


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def run(command: Sequence[Argument], *, cwd: Path, cores: int = 0, ok: Sequence[int] = (0,)) -> Usage:
    """Runs a command, on its first `cores` cores if given, and fails on an exit code outside `ok`."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    pin: list[Argument] = ["taskset", "-c", allowed] if cores else []
    log, peak = cwd / "stderr.log", cwd / "peak.log"
    # GNU time starts it afresh: a child of this process would inherit our own peak of memory.
    timed: list[Argument] = ["time", "--quiet", "--format=%M", "--output", peak, *pin, *command]
    with log.open("wb") as stderr:
        start = time.perf_counter()
        code = subprocess.run(timed, cwd=cwd, stdout=subprocess.DEVNULL, stderr=stderr).returncode
        seconds = time.perf_counter() - start
    if code not in ok:
        raise RuntimeError(f"{command} exited {code}:\n{log.read_text(errors='replace')[-2000:]}")
    return Usage(seconds, int(peak.read_text()) * 1024 / 1e6)


def alternate(contestants: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Calls each contestant once a round, and collects what it returns."""
    samples: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, contestant in contestants.items():
            samples[name].append(contestant())
    return samples


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    """Divides round by round."""
    return [above / below for above, below in zip(numerators, denominators, strict=True)]
