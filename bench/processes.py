"""Samples /proc while scathe runs, to tell its own cost from that of the programs that it starts."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from measure import Argument


@dataclass(frozen=True)
class Split:
    """The processor time of one run. What the last sample misses counts as scathe's."""

    seconds: float
    readers: float
    # The libraries that write genome archives.
    writers: float
    # Of scathe and its direct children together.
    peak_megabytes: float

    @property
    def own(self) -> float:
        return self.seconds - self.readers - self.writers


def processor_seconds(process: Path) -> tuple[float, float]:
    """Its own, and those of the children that it has reaped."""
    fields = (process / "stat").read_text().rsplit(")", 1)[1].split()
    user, system, children_user, children_system = (int(ticks) for ticks in fields[11:15])
    second = os.sysconf("SC_CLK_TCK")
    return (user + system) / second, (children_user + children_system) / second


def peak_bytes(process: Path) -> int:
    return 1024 * int((process / "status").read_text().split("VmHWM:")[1].split()[0])


def writes_an_archive(arguments: Sequence[str]) -> bool:
    return arguments[1] == "__errand" and '"Write"' in Path(arguments[2], "errand.json").read_text()


def split(command: Sequence[Argument], *, cwd: Path, ok: Sequence[int] = (0,)) -> Split:
    """Runs scathe, whose supervisors reap the readers."""
    scathe = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    root = Path(f"/proc/{scathe.pid}")
    readers: dict[Path, float] = {}
    writers: dict[Path, float] = {}
    peak = 0
    while not (ended := os.wait4(scathe.pid, os.WNOHANG))[0]:
        with suppress(OSError, IndexError):  # a process ended while it was being read
            lists = root.glob("task/*/children")
            children = [Path("/proc", pid) for found in lists for pid in found.read_text().split()]
            for child in children:
                arguments = (child / "cmdline").read_text().split("\0")
                if arguments[1] == "__supervise":
                    readers[child] = processor_seconds(child)[1]
                elif writes_an_archive(arguments):
                    writers[child] = processor_seconds(child)[0]
            peak = max(peak, sum(map(peak_bytes, [root, *children])))
        time.sleep(0.01)
    _, status, usage = ended
    scathe.returncode = os.waitstatus_to_exitcode(status)
    if scathe.returncode not in ok:
        raise RuntimeError(f"{command} exited {scathe.returncode}")
    return Split(usage.ru_utime + usage.ru_stime, sum(readers.values()), sum(writers.values()), peak / 1e6)
