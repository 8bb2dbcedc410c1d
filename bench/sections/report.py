"""What each report costs on many cases, all of them findings, and whether its memory grows with them."""

import random
import shutil
import tarfile
from collections.abc import Iterator

import audits
from measure import Argument, Bench, Figure, Usage, run

MANY, FEW = 200_000, 20_000
FORMATS = ["text", "html", "junit", "jsonl", "csv"]


def evidence(bench: Bench, cases: int) -> str:
    """Flips each bit of a tar. The reader prints only a CRC, which keeps the audit short."""
    member = tarfile.TarInfo("noise")
    member.size = cases // 8 - 512
    (bench.folder / "noise.tar").write_bytes(member.tobuf() + random.Random(0).randbytes(member.size))
    (bench.folder / "crc.py").write_text(
        "import zlib\nread = lambda path: zlib.crc32(open(path, 'rb').read())"
    )
    audits.seconds(bench, ["noise.tar", "--every", "bit", "--python", "crc:read"])
    shutil.move(bench.folder / "ev", bench.folder / str(cases))
    return str(cases)


def cost(bench: Bench, arguments: list[Argument]) -> Usage:
    return run([bench.scathe, *arguments], cwd=bench.folder)


def commands(folder: str) -> dict[str, list[Argument]]:
    reports: dict[str, list[Argument]] = {name: ["report", folder, "--format", name] for name in FORMATS}
    return reports | {"diff": ["diff", folder, folder]}


def figures(bench: Bench) -> Iterator[Figure]:
    few, many = evidence(bench, FEW), evidence(bench, MANY)
    for name, arguments in commands(many).items():
        small, large = cost(bench, commands(few)[name]), cost(bench, arguments)
        target = "under 10 s" if name in FORMATS else ""
        seconds = large.seconds * 1e6 / MANY
        yield Figure(f"{name}: a million cases, scaled from {MANY:,}", target, [seconds], "s")
        growth = large.peak_megabytes / small.peak_megabytes
        yield Figure(f"{name}: memory at {MANY:,} cases against {FEW:,}", "flat", [growth], "x")

    cost(bench, ["report", many, "--out", "report.html"])
    size = (bench.folder / "report.html").stat().st_size
    yield Figure(f"html: size at {MANY:,} cases", "under 5 MB", [size / 1e6], "MB")
