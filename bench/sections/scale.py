"""Memory and evidence for a million cases, and memory for a 1 GiB file. Each is run once."""

import gzip
import random
import tarfile
from collections.abc import Iterator

import audits
from measure import Bench, Figure, run


def every_bit(bench: Bench, cases: int) -> float:
    """Through a warm worker, so that a million cases take minutes. Returns scathe's peak memory."""
    overhead = len(gzip.compress(b"", 0)) + 5
    (bench.folder / "noise.gz").write_bytes(
        gzip.compress(random.Random(0).randbytes(cases // 8 - overhead), 0)
    )
    (bench.folder / "gunzip.py").write_text(
        "import zlib\nread = lambda path: zlib.decompress(open(path, 'rb').read(), 31)"
    )
    return audits.cost(bench, ["noise.gz", "--every", "bit", "--python", "gunzip:read"]).peak_megabytes


def figures(bench: Bench) -> Iterator[Figure]:
    few, many = every_bit(bench, 50_000), every_bit(bench, 1_000_000)
    evidence = sum(file.stat().st_size for file in (bench.folder / "ev").rglob("*") if file.is_file())
    yield Figure("a million cases: memory", "under 100 MB", [many], "MB")
    yield Figure("a million cases: memory against 50,000", "flat", [many / few], "x")
    yield Figure("a million cases: evidence for each", "under 100 B", [evidence / 1e6], "B")
    report = run([bench.scathe, "report", "ev", "--out", "report.html"], cwd=bench.folder)
    size = (bench.folder / "report.html").stat().st_size
    yield Figure("a million cases: HTML report", "under 10 s", [report.seconds], "s")
    yield Figure("a million cases: its size", "under 5 MB", [size / 1e6], "MB")

    member, block = tarfile.TarInfo("noise"), random.Random(0).randbytes(1 << 20)
    member.size = len(block)
    with (bench.folder / "large.tar").open("wb") as large:
        large.writelines([member.tobuf() + block] * 1024 + [bytes(10240)])
    cost = audits.cost(bench, ["large.tar", "--cases", "40", "--", "tar", "-xOf", "{}"])
    yield Figure(
        "a 1 GiB tar, with 1 GiB of output a case: memory", "under 200 MB", [cost.peak_megabytes], "MB"
    )
