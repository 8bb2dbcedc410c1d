"""What writing fixtures costs: large files against hashing them, small PNGs a second, and memory at 2 GiB."""

import shutil
from collections.abc import Iterator

from measure import Bench, Figure, Usage, alternate, ratios, run

TIMED = [
    "txt",
    "csv",
    "json",
    "png",
    "jpg",
    "pdf",
    "zip",
    "wav",
    "mp4",
    "eml",
    "rtf",
    "yaml",
    "toml",
    "geojson",
    "otlp",
    "webm",
]
OTHERS = "docx xlsx pptx bmp gif ico svg tiff webp avif jxl md xml html log targz"
SMALL_FILES = 2000


def generate(bench: Bench, name: str, size: str, *, count: int = 1, cores: int = 0) -> Usage:
    """Writes into `out`, after removing the last run's files so that their removal is not timed."""
    shutil.rmtree(bench.folder / "out", ignore_errors=True)
    options = ["--format", name, "--size", size, "--count", str(count), "--out", "out"]
    return run([bench.scathe, "generate", *options], cwd=bench.folder, cores=cores)


def against_openssl(bench: Bench, name: str) -> Figure:
    """openssl hashes the file that was just written, so it reads from the page cache."""
    extension = "jsonl" if name == "otlp" else name
    digest = ["openssl", "dgst", "-sha256", f"out/files_0001.{extension}"]
    seconds = alternate(
        {
            "scathe": lambda: generate(bench, name, "200mb").seconds,
            "openssl": lambda: run(digest, cwd=bench.folder).seconds,
        },
        bench.rounds,
    )
    speeds = ratios(seconds["openssl"], seconds["scathe"])
    return Figure(f"200 MiB {name}, against `openssl dgst -sha256`", "at least 0.5", speeds, "x")


def figures(bench: Bench) -> Iterator[Figure]:
    for name in TIMED:
        yield against_openssl(bench, name)

    runs = [generate(bench, "png", "20kb", count=SMALL_FILES, cores=1) for _ in range(bench.rounds)]
    rates = [SMALL_FILES / usage.seconds for usage in runs]
    yield Figure("20 kB PNGs on one core", "at least 500", rates, "a second")

    peaks = {name: generate(bench, name, "2gb").peak_megabytes for name in [*TIMED, *OTHERS.split()]}
    worst = max(peaks, key=lambda name: peaks[name])
    measure = f"peak memory for a 2 GiB file, worst of {len(peaks)} formats ({worst})"
    yield Figure(measure, "under 64", [peaks[worst]], "MB")
