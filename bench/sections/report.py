"""What each report costs on a million cases, nearly all of them findings, and whether memory grows with them."""

import random
import shutil
import tarfile
from collections.abc import Iterator

import audits
from measure import Argument, Bench, Figure, Usage, run

MANY, FEW = 1_000_000, 50_000
FORMATS = ["text", "html", "junit", "jsonl", "csv"]


def evidence(bench: Bench, cases: int) -> str:
    """Flips each bit of a tar. The reader prints only a CRC, so that a million cases take minutes."""
    member = tarfile.TarInfo("noise")
    member.size = cases // 8 - 512
    (bench.folder / "noise.tar").write_bytes(member.tobuf() + random.Random(0).randbytes(member.size))
    (bench.folder / "crc.py").write_text("import zlib\nread = lambda path: zlib.crc32(open(path, 'rb').read())")
    audits.seconds(bench, ["noise.tar", "--every", "bit", "--python", "crc:read"])
    shutil.move(bench.folder / "ev", bench.folder / str(cases))
    return str(cases)


def cost(bench: Bench, arguments: list[Argument]) -> Usage:
    # GNU time starts it afresh: a child of this process would inherit our own peak.
    peak = bench.folder / "peak"
    usage = run(["time", "-f%M", "-o", peak, bench.scathe, *arguments], cwd=bench.folder)
    return Usage(usage.seconds, int(peak.read_text()) * 1024 / 1e6)


def figures(bench: Bench) -> Iterator[Figure]:
    few, many = evidence(bench, FEW), evidence(bench, MANY)

    def commands(folder: str) -> dict[str, list[Argument]]:
        reports: dict[str, list[Argument]] = {name: ["report", folder, "--format", name] for name in FORMATS}
        return reports | {"diff": ["diff", folder, folder]}

    for name, arguments in commands(many).items():
        small = cost(bench, commands(few)[name])
        large = [cost(bench, arguments) for _ in range(bench.rounds)]
        target = "under 10 s" if name in FORMATS else ""
        yield Figure(f"{name}, a million cases: time", target, [use.seconds for use in large], "s")
        growth = [use.peak_megabytes / small.peak_megabytes for use in large]
        yield Figure(f"{name}, a million cases: memory against {FEW:,}", "flat", growth, "x")

    cost(bench, ["report", many, "--out", "report.html"])
    size = (bench.folder / "report.html").stat().st_size
    yield Figure("html, a million cases: size", "under 5 MB", [size / 1e6], "MB")
