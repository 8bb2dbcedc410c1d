"""Forks of a snapshot against a fresh process for each case, on one core."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial

import audits
from measure import Bench, Figure, alternate, ratios

# The file, its reader, enough cases for a second or two of forks, and the target.
READERS = [
    ("text.gz", "gzip -dc {}", 3000, ""),
    ("text.xz", "xz -dc {}", 3000, "1.5 x"),
    ("text.tar", "tar -xOf {}", 3000, "1.7 x"),
    ("page.pdf", "pdftotext {} -", 1000, "2.5 x"),
    ("page.pdf", "qpdf --check {}", 1000, "2.5 x"),
    ("words.json", "jq . {}", 1000, "10 x"),
]


def make_files(bench: Bench) -> None:
    text = audits.text(20_000)
    (bench.folder / "text").write_bytes(text)
    (bench.folder / "words.json").write_text(json.dumps(text.decode().split()[:300]))
    script = "gzip -3k text; xz -3k text; tar -cf text.tar text"
    subprocess.run(["sh", "-ec", script], cwd=bench.folder, check=True)
    pdf = ["generate", "--format", "pdf", "--size", "4kb", "--name", "page.pdf", "--out", "."]
    subprocess.run([bench.scathe, *pdf], cwd=bench.folder, check=True, capture_output=True)


def figures(bench: Bench) -> Iterator[Figure]:
    make_files(bench)
    for file, reader, cases, target in READERS:
        audit = [file, "--kinds", "bit", "--cases", str(cases), "--", *reader.split()]
        race = {
            "forked": partial(audits.seconds, bench, audit, cores=1),
            "fresh": partial(audits.seconds, bench, ["--no-snapshot", *audit], cores=1),
        }
        times = alternate(race, bench.rounds)
        yield Figure(f"`{reader}`", "", [cases / took for took in times["forked"]], "cases/s")
        yield Figure(
            f"`{reader}`: against --no-snapshot", target, ratios(times["fresh"], times["forked"]), "x"
        )
