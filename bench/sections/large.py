"""What one more finding in a 200 MB file costs, with `verify`, and how well `--budget` is kept."""

import random
import tarfile
from collections.abc import Iterator

import audits
from measure import Bench, Figure, alternate, ratios, run

MEGABYTES = 200
FEW, MANY = 20, 60
BUDGET = 30
READER = ["tar", "-xOf", "{}"]


def one_more_case(bench: Bench, kind: str) -> float:
    """The difference between two plans, so that what is paid once drops out. Each case is a finding."""
    few, many = (
        audits.seconds(
            bench,
            ["large.tar", "--kinds", kind, "--regions", "payload", "--cases", str(cases), "--", *READER],
            cores=1,
        )
        for cases in (FEW, MANY)
    )
    return (many - few) / (MANY - FEW)


def figures(bench: Bench) -> Iterator[Figure]:
    member = tarfile.TarInfo("noise")
    member.size = MEGABYTES * 1_000_000
    draw = random.Random(0)
    with (bench.folder / "large.tar").open("wb") as large:
        large.write(member.tobuf())
        large.writelines(draw.randbytes(1_000_000) for _ in range(MEGABYTES))
        large.write(bytes(10240))

    # Into a pipe, since tar reads nothing when its output is /dev/null.
    alone = ["sh", "-c", "tar -xOf large.tar | cat"]
    race = {
        "reader": lambda: run(alone, cwd=bench.folder, cores=1).seconds,
        "bit": lambda: one_more_case(bench, "bit"),
        "swap": lambda: one_more_case(bench, "swap"),
    }
    times = alternate(race, bench.rounds)
    for kind in ("bit", "swap"):
        name = f"tar, 200 MB: one more finding by `{kind}`, against the reader's own run"
        yield Figure(name, "at most 2 x", ratios(times[kind], times["reader"]), "x")

    budgeted = ["large.tar", "--budget", f"{BUDGET}s", "--", *READER]
    took = [100 * audits.seconds(bench, budgeted) / BUDGET for _ in range(bench.rounds)]
    yield Figure(f"tar, 200 MB: the share of `--budget {BUDGET}s` that is used", "at most 100%", took, "%")
