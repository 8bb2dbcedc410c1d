"""The whole of `scathe durability` on one SQLite insert, and on one git commit."""

import shutil
import subprocess
from collections.abc import Iterator

from audits import VERDICTS
from measure import Argument, Bench, Figure, run

GIT = "git -c user.name=a -c user.email=a@example.org -c maintenance.auto=false"
COMMIT = f'cd "$0" && git add f && {GIT} commit -qm f'
START = f"""mkdir db && sqlite3 db/s.db 'create table t(a)'
git init -q repo && echo one > repo/f && sh -c '{COMMIT}' repo && echo two > repo/f"""
INSERT = ["sqlite3", "{}/s.db", "insert into t values (1)"]
WRITERS = {
    "one SQLite insert": ["db", "--read", "sqlite3 {}/s.db 'select * from t'", "--", *INSERT],
    "one git commit": ["repo", "--read", "git -C {} log -p --format=%s", "--", "sh", "-c", COMMIT, "{}"],
}


def seconds(bench: Bench, arguments: list[str]) -> float:
    shutil.rmtree(bench.folder / "ev", ignore_errors=True)
    command: list[Argument] = [bench.scathe, "durability", "--out", "ev", *arguments]
    return run(command, cwd=bench.folder, cores=2, ok=VERDICTS).seconds


def figures(bench: Bench) -> Iterator[Figure]:
    subprocess.run(["sh", "-ec", START], cwd=bench.folder, check=True)
    for name, arguments in WRITERS.items():
        yield Figure(name, "under 10 s", [seconds(bench, arguments) for _ in range(bench.rounds)], "s")
