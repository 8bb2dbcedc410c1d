"""Tells scathe's own cost from that of the programs that it starts."""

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
    """The processor time of one run."""

    seconds: float
    readers: float
    # The libraries that write genome archives.
    writers: float
    # Of scathe and its direct children together.
    peak_megabytes: float

    @property
    def own(self) -> float:
        return self.seconds - self.readers - self.writers


def resident_peak(scathe: int) -> int:
    """In bytes, of scathe and its direct children, which are its supervisors."""
    lists = Path(f"/proc/{scathe}/task").glob("*/children")
    family = [str(scathe), *(pid for found in lists for pid in found.read_text().split())]
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in family)
    return sum(1024 * int(status.split("VmHWM:")[1].split()[0]) for status in statuses)


def split(command: Sequence[Argument], *, cwd: Path, ok: Sequence[int] = (0,)) -> Split:
    """Runs scathe with `account.c` preloaded, and samples its memory."""
    library, account = cwd.resolve() / "account.so", cwd.resolve() / "account.log"
    subprocess.run(
        ["cc", "-shared", "-fPIC", Path(__file__).with_name("account.c"), "-o", library], check=True
    )
    account.write_text("")
    environment = os.environ | {"LD_PRELOAD": str(library), "ACCOUNT": str(account)}
    quiet = subprocess.DEVNULL
    scathe = subprocess.Popen(command, cwd=cwd, env=environment, stdout=quiet, stderr=quiet)
    peak = 0
    while not (ended := os.wait4(scathe.pid, os.WNOHANG))[0]:
        with suppress(OSError, IndexError):  # a process ended while it was being read
            peak = max(peak, resident_peak(scathe.pid))
        time.sleep(0.02)
    _, status, usage = ended
    scathe.returncode = os.waitstatus_to_exitcode(status)
    if scathe.returncode not in ok:
        raise RuntimeError(f"{command} exited {scathe.returncode}")
    lines = [line.split() for line in account.read_text().splitlines()]
    readers, writers = (
        sum(float(took) for role, took in lines if role == one) for one in ("readers", "writers")
    )
    return Split(usage.ru_utime + usage.ru_stime, readers, writers, peak / 1e6)
