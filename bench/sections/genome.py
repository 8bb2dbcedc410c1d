"""Where the processor time of `scathe genome` goes, on two H. pylori assemblies."""

import shutil
from pathlib import Path

from measure import Bench, Figure
from processes import Split, split

REFERENCES = Path("/usr/share/doc/ragout/examples/H.Pylori/references")
ASSEMBLIES = [REFERENCES / "G27.fasta.gz", REFERENCES / "SJM180.fasta.gz"]


def one_round(bench: Bench) -> Split:
    shutil.rmtree(bench.folder / "run", ignore_errors=True)
    return split([bench.scathe, "genome", *ASSEMBLIES, "--out", "run"], cwd=bench.folder)


def figures(bench: Bench) -> list[Figure]:
    runs = [one_round(bench) for _ in range(bench.rounds)]
    return [
        Figure("`genome` on G27 and SJM180: processor time", "", [run.seconds for run in runs], "s"),
        Figure("the readers", "", [100 * run.readers / run.seconds for run in runs], "%"),
        Figure("all the rest", "", [100 - 100 * run.readers / run.seconds for run in runs], "%"),
        Figure("in that, writing the archives", "", [100 * run.writers / run.seconds for run in runs], "%"),
        Figure("in that, scathe's own code", "", [100 * run.own / run.seconds for run in runs], "%"),
    ]
