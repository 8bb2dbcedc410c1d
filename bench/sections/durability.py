"""Whole runs of `scathe durability`, and what one more state costs beside a large file or with a server."""

import json
import random
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from functools import partial

from audits import VERDICTS
from measure import Argument, Bench, Figure, alternate, ratios, run

GIT = "git -c user.name=a -c user.email=a@example.org -c maintenance.auto=false"
COMMIT = f'cd "$0" && git add f && {GIT} commit -qm f'
START = f"""mkdir db && sqlite3 db/s.db 'create table t(a)'
git init -q repo && echo one > repo/f && sh -c '{COMMIT}' repo && echo two > repo/f"""
INSERT = ["sqlite3", "{}/s.db", "insert into t values (1)"]
WRITERS = {
    "one SQLite insert": ["db", "--read", "sqlite3 {}/s.db 'select * from t'", "--", *INSERT],
    "one git commit": ["repo", "--read", "git -C {} log -p --format=%s", "--", "sh", "-c", COMMIT, "{}"],
}
REDIS = "redis-server --bind 127.0.0.1 --dir {} --port {port} --appendonly yes --appendfsync always"
KEYS = "redis-cli -p {port} keys *"


def seconds(bench: Bench, arguments: list[str]) -> float:
    shutil.rmtree(bench.folder / "ev", ignore_errors=True)
    command: list[Argument] = [bench.scathe, "durability", "--out", "ev", *arguments]
    return run(command, cwd=bench.folder, cores=2, ok=VERDICTS).seconds


def seconds_a_state(bench: Bench, arguments: list[str], few: int, many: int) -> float:
    """What more states add on one job. That leaves out the record and the controls."""
    times, states = [], []
    for cases in (few, many):
        times.append(seconds(bench, ["--jobs", "1", "--cases", str(cases), *arguments]))
        states.append(json.loads((bench.folder / "ev/plan.json").read_text())["cases"])
    return (times[1] - times[0]) / float(states[1] - states[0])


def beside_a_large_file(bench: Bench) -> Figure:
    for name in ("small", "large"):
        (bench.folder / name).mkdir()
        (bench.folder / name / "log").write_text("start\n")
    (bench.folder / "large/untouched").write_bytes(random.Random(0).randbytes(200_000_000))
    job = [
        "--read",
        "cat {}/log",
        "--",
        "sh",
        "-c",
        'for n in $(seq 600); do echo $n >> "$0/log"; done',
        "{}",
    ]
    times = alternate(
        {name: partial(seconds_a_state, bench, [name, *job], 50, 350) for name in ("small", "large")},
        bench.rounds,
    )
    return Figure("a state beside 200 MB, against none", "2 x", ratios(times["large"], times["small"]), "x")


def redis_job(keys: int) -> list[str]:
    put = f"for n in $(seq {keys}); do redis-cli -e -p {{port}} set k$n 1 || exit; echo saved k$n; done"
    return ["data", "--serve", REDIS, "--ack", r"saved (\S+)", "--read", KEYS, "--", "sh", "-c", put]


def start_and_ask(bench: Bench) -> float:
    """Starts Redis, asks it as soon as it listens, and kills it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    serve, read = (
        line.replace("{port}", str(address[1])).replace("{}", "own").split() for line in (REDIS, KEYS)
    )
    started = time.perf_counter()
    with subprocess.Popen(serve, cwd=bench.folder, stdout=subprocess.DEVNULL) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(address) == 0:
                    break
            time.sleep(0.0005)
        subprocess.run(read, check=True, capture_output=True)
        server.kill()
    return time.perf_counter() - started


def with_a_server(bench: Bench) -> Iterator[Figure]:
    for name in ("data", "own"):
        (bench.folder / name).mkdir()
    whole = [seconds(bench, redis_job(3)) for _ in range(bench.rounds)]
    yield Figure("Redis with three writes", "under 30 s", whole, "s")
    # The controls wait for up to a second, so it takes many states to show what one costs.
    contestants = {
        "scathe": lambda: seconds_a_state(bench, ["--faults", "kill", *redis_job(400)], 20, 800),
        "own": lambda: sum(start_and_ask(bench) for _ in range(50)) / 50,
    }
    times = alternate(contestants, bench.rounds)
    yield Figure(
        "a state against Redis's own start and query", "1.5 x", ratios(times["scathe"], times["own"]), "x"
    )


def figures(bench: Bench) -> Iterator[Figure]:
    subprocess.run(["sh", "-ec", START], cwd=bench.folder, check=True)
    for name, arguments in WRITERS.items():
        yield Figure(name, "under 10 s", [seconds(bench, arguments) for _ in range(bench.rounds)], "s")
    yield beside_a_large_file(bench)
    yield from with_a_server(bench)
