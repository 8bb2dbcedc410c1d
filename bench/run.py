"""The benchmark. Each module in `sections` has `figures(bench)`; this prints them as Markdown tables."""

import argparse
import importlib
import subprocess
import tempfile
from pathlib import Path

from measure import Bench

REPOSITORY = Path(__file__).resolve().parent.parent
SECTIONS = sorted(path.stem for path in (REPOSITORY / "bench/sections").glob("[a-z]*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scathe", type=Path, help="the binary to measure (default: build a release)")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(sorted(unknown))}; choose from {', '.join(SECTIONS)}")
    if options.scathe is None:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=REPOSITORY, check=True)
    scathe = (options.scathe or REPOSITORY / "target/release/scathe").resolve()

    for name in options.sections or SECTIONS:
        print(f"\n### {name}\n\n| measure | target | median | range |\n|---|---|---|---|", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(scathe, Path(folder), options.rounds)
            for figure in importlib.import_module(f"sections.{name}").figures(bench):
                print(figure.row(), flush=True)


if __name__ == "__main__":
    main()
