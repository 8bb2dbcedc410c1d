"""Runs audits for the benchmark."""

import random
import shutil
from collections.abc import Sequence

from measure import Argument, Bench, run
from processes import Split, split

VERDICTS = (0, 10, 12)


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


def cost(bench: Bench, arguments: Sequence[Argument]) -> Split:
    return split(command(bench, arguments), cwd=bench.folder, ok=VERDICTS)
