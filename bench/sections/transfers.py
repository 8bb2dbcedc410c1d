"""What serving a file adds to a client's own run, and whether memory grows with the file."""

import functools
import random
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import audits
from measure import Argument, Bench, Figure, alternate, ratios, run

FEW, MANY = 40, 240
LOOP = 'runs=$1; shift; for _ in $(seq "$runs"); do "$@"; done'
CLIENTS = {
    "curl": ["curl", "-fsS", "-o", "{out}", "{}"],
    "wget": ["wget", "-q", "-O", "{out}", "{}"],
}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def in_pieces(file: str, cases: int, client: list[str]) -> list[Argument]:
    """With this fault the client fetches the whole file and never waits, as against a plain server."""
    return [file, "--http", "--jobs", "1", "--kinds", "split-body", "--cases", str(cases), "--", *client]


def cost(bench: Bench, name: str, url: str) -> Figure:
    client = CLIENTS[name]
    alone = [word.replace("{out}", "fetched").replace("{}", url) for word in client]

    def seconds_a_case() -> float:
        """What more cases add. That leaves out the plan and the controls."""
        few, many = (audits.seconds(bench, in_pieces("file", cases, client)) for cases in (FEW, MANY))
        return (many - few) / (MANY - FEW)

    def seconds_a_run() -> float:
        return run(["sh", "-ec", LOOP, "sh", str(MANY), *alone], cwd=bench.folder).seconds / MANY

    times = alternate({"scathe": seconds_a_case, "alone": seconds_a_run}, bench.rounds)
    return Figure(f"a case against {name}'s own run", "1.3 x", ratios(times["scathe"], times["alone"]), "x")


def memory(bench: Bench, megabytes: int) -> Figure:
    with (bench.folder / "sized").open("wb") as file:
        draw = random.Random(0)
        for _ in range(megabytes):
            file.write(draw.randbytes(1_000_000))
    audit = audits.command(bench, ["sized", "--http", "--cases", "12", "--", *CLIENTS["curl"]])
    return Figure(f"memory for {megabytes} MB", "", [run(audit, cwd=bench.folder).peak_megabytes], "MB")


def figures(bench: Bench) -> Iterator[Figure]:
    (bench.folder / "file").write_bytes(audits.text(1_000_000))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Quiet, directory=str(bench.folder))
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in CLIENTS:
            yield cost(bench, name, f"http://127.0.0.1:{server.server_port}/file")
        server.shutdown()
    yield memory(bench, 5)
    yield memory(bench, 500)
