"""Whether the default plan finds a small hole: 20 files with their readers, each on ten seeds."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from holes import HOLES, Hole
from measure import Bench, Figure

SEEDS = range(10)


def is_found(bench: Bench, hole: Hole, folder: Path, seed: int) -> bool:
    evidence = folder / "evidence"
    arguments = ["audit", "file", f"--seed={seed}", f"--out={evidence}", *shlex.split(hole.reader)]
    ran = subprocess.run([bench.scathe, *arguments], cwd=folder, capture_output=True, text=True)
    if ran.returncode not in (0, 10, 12):
        sys.exit(f"{hole.name}: {ran.stderr}")
    report = subprocess.check_output([bench.scathe, "report", evidence, "--format=jsonl"])
    shutil.rmtree(evidence)
    silent = [row for row in map(json.loads, report.splitlines()) if row["outcome"] == "silent_error"]
    content = (folder / "file").read_bytes()
    return any(hole.is_hit(row, content) for row in silent)


def figures(bench: Bench) -> Iterator[Figure]:
    """The variable HOLES picks those whose names hold its text."""
    for index, hole in enumerate(HOLES):
        if os.environ.get("HOLES", "") not in hole.name:
            continue
        folder = bench.folder / str(index)
        folder.mkdir()
        shutil.copy(Path(__file__).parent.parent / "hole_readers.py", folder)
        hole.write(folder / "file")
        found = sum(is_found(bench, hole, folder, seed) for seed in SEEDS)
        yield Figure(hole.name, "at least 9", [found], f"of {len(SEEDS)} seeds")
