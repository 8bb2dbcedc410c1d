"""Where the processor time of `scathe genome` goes, on two H. pylori assemblies."""

import hashlib
import shutil
import time
from pathlib import Path

from measure import Bench, Figure
from processes import Split, split

REFERENCES = Path("/usr/share/doc/ragout/examples/H.Pylori/references")
ASSEMBLIES = [REFERENCES / "G27.fasta.gz", REFERENCES / "SJM180.fasta.gz"]
BLOCK = 4096


def after_shared_blocks(content: bytes, original: bytes) -> memoryview:
    blocks = range(0, len(content), BLOCK)
    start = next((at for at in blocks if content[at : at + BLOCK] != original[at : at + BLOCK]), len(content))
    return memoryview(content)[start:]


def least_handling(run: Path) -> float:
    """Times only storing each damaged file, reading it and the output back for the verifier, and hashing both
    for the run and again for the verifier. A start that they share with the original is not hashed."""
    seconds, buffer = 0.0, bytearray(64 << 10)
    for evidence in (plan.parent for plan in run.glob("*/plan.json")):
        target, truth = ((evidence / "inputs" / name).read_bytes() for name in ("target", "truth"))
        for case in (evidence / "cases").iterdir():
            damaged, output = ((case / name).read_bytes() for name in ("damaged", "output"))
            to_hash = [after_shared_blocks(damaged, target), after_shared_blocks(output, truth)]
            start = time.process_time()
            (case / "copy").write_bytes(damaged)
            for name in ("copy", "output"):
                with (case / name).open("rb", buffering=0) as stored:
                    while stored.readinto(buffer):
                        pass
            for content in 2 * to_hash:
                hashlib.sha256(content).digest()
            seconds += time.process_time() - start
    return seconds


def one_round(bench: Bench) -> tuple[Split, float]:
    """A run, and the share that would be left beside its readers if scathe did only the least."""
    shutil.rmtree(bench.folder / "run", ignore_errors=True)
    run = split([bench.scathe, "genome", *ASSEMBLIES, "--out", "run"], cwd=bench.folder)
    least = run.writers + least_handling(bench.folder / "run")
    return run, 100 * least / (least + run.readers)


def figures(bench: Bench) -> list[Figure]:
    runs, floors = zip(*(one_round(bench) for _ in range(bench.rounds)), strict=True)
    return [
        Figure("`genome` on G27 and SJM180: processor time", "", [run.seconds for run in runs], "s"),
        Figure("the readers", "", [100 * run.readers / run.seconds for run in runs], "%"),
        Figure("all the rest", "under 25%", [100 - 100 * run.readers / run.seconds for run in runs], "%"),
        Figure("in that, writing the archives", "", [100 * run.writers / run.seconds for run in runs], "%"),
        Figure("in that, scathe's own code", "", [100 * run.own / run.seconds for run in runs], "%"),
        Figure("the floor for all the rest", "", floors, "%"),
    ]
