"""Runs `scathe durability` on widely used writers, engines and servers, and prints a table."""

import argparse
import json
import shlex
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
ACK = ["--ack", r"saved (\S+)"]
FINDINGS = ["wrong", "unreadable", "lost", "crash"]


@dataclass(frozen=True)
class Writer:
    """`start` fills the current folder. All but the server are commands for `sh`."""

    start: str
    write: str
    read: str = ""
    serve: str = ""
    is_acked: bool = False


def python(code: str) -> str:
    return f"python3 -c {shlex.quote(code)}"


def engine(name: str) -> Writer:
    client = f"python3 {REPOSITORY}/bench/survey/engines.py {name}"
    return Writer(f"{client} . old", f"{client} {{}} k1 k2 k3", f"{client} {{}}", is_acked=True)


def server(start: str, serve: str, put: str, read: str) -> Writer:
    write = f"for key in k1 k2 k3; do {put} || exit 1; echo saved $key; done"
    return Writer(start, write, read, serve, is_acked=True)


def redis(program: str, policy: str) -> Writer:
    serve = f"{program} --bind 127.0.0.1 --dir {{}} --port {{port}} --appendonly yes --appendfsync {policy}"
    start = f"timeout 1 {program} --port 0 --unixsocket socket --appendonly yes --save '' || true"
    return server(
        start, serve, '[ "$(redis-cli -p {port} set $key 1)" = OK ]', "redis-cli -p {port} keys '*'"
    )


def postgresql(commit: str) -> Writer:
    psql = "psql -h 127.0.0.1 -p {port} -U u -qAt postgres -c"
    start = "initdb -A trust -U u --wal-segsize 1 ."
    start += " && echo 'create table t(k text)' | postgres --single -D . postgres"
    serve = f"postgres -D {{}} -p {{port}} -h 127.0.0.1 -k '' -c synchronous_commit={commit}"
    return server(start, serve, f"{psql} \"insert into t values ('$key')\"", f"{psql} 'select k from t'")


MARIADB = "mariadb --no-defaults -h 127.0.0.1 -P {port} -N -e"
SMALL = "--innodb-log-file-size=4M --innodb-buffer-pool-size=16M --innodb-use-native-aio=0"
ETCD = "etcd --data-dir {0} --listen-client-urls {1} --advertise-client-urls {1} --listen-peer-urls {2}"
ETCD += " --heartbeat-interval 10 --election-timeout 100"
ETCDCTL = "etcdctl --endpoints 127.0.0.1:{port}"
SAVE = "import numpy; numpy.save('FOLDER/a.npy', numpy.arange(3000) + STEP)"
TENSORS = "import numpy, safetensors.numpy as s; s.save_file(dict(a=numpy.arange(3000) + STEP), 'FOLDER/a')"
STORE = "import numpy; a = numpy.memmap('{}/a', mode='r+'); a[:] = 1; a.flush()"


def saving(code: str) -> Writer:
    start, write = (
        python(code.replace("FOLDER", at).replace("STEP", step)) for at, step in [(".", "0"), ("{}", "1")]
    )
    return Writer(start, write)


WRITERS = {
    "black": Writer("seq -f 'a%g=[1,2]' 300 > f.py", "BLACK_CACHE_DIR=$TMPDIR black -q {}/f.py"),
    "ruff": Writer("seq -f 'a%g=[1,2]' 300 > f.py", "ruff format -q --no-cache {}/f.py"),
    "rustfmt": Writer("seq -f 'fn a%g(){}' 300 > f.rs", "rustfmt {}/f.rs"),
    "npm": Writer(
        'echo \'{"name": "a"}\' > package.json',
        "cd {} && npm --cache $TMPDIR --no-update-notifier pkg set version=1.0.0",
    ),
    "pip": Writer(
        "mkdir pip && echo '[global]' > pip/pip.conf",
        "XDG_CONFIG_HOME={} pip config --user set global.timeout 9",
    ),
    "numpy": saving(SAVE),
    "safetensors": saving(TENSORS),
    "memmap": Writer("truncate -s 12k a", python(STORE)),
    "zip": Writer("seq 3000 > a && zip -qm f.zip a", "seq 9 > b && zip -q {}/f.zip b", "unzip -p {}/f.zip"),
    "sed": Writer("seq 3000 > f", "sed -i s/1/one/ {}/f"),
    "perl": Writer("seq 3000 > f", "perl -pi -e s/1/one/ {}/f"),
    "git": Writer("git config -f config a.b 1", "git config -f {}/config a.b 2"),
    "gdbm": Writer("gdbmtool db store a 1", "gdbmtool {}/db store b 2", "gdbmtool -r {}/db list"),
    **{
        name: engine(name)
        for name in """sqlite-delete-full sqlite-delete-extra sqlite-wal-normal sqlite-wal-full duckdb lmdb
        lmdb-writemap lmdb-nosync leveldb-sync leveldb-nosync rocksdb-sync rocksdb-nolog""".split()
    },
    "redis-always": redis("redis-server", "always"),
    "redis-everysec": redis("redis-server", "everysec"),
    "valkey-always": redis("valkey-server", "always"),
    "postgresql-on": postgresql("on"),
    "postgresql-off": postgresql("off"),
    "mariadb": server(
        f"mariadb-install-db --no-defaults --datadir=$PWD {SMALL} && echo 'create table test.t(k text);'"
        f" | mariadbd --no-defaults --datadir=$PWD {SMALL} --bootstrap",
        f"mariadbd --no-defaults --datadir={{}} --bind-address=127.0.0.1 --port={{port}} --socket= {SMALL}"
        " --skip-grant-tables",
        f"{MARIADB} \"insert into test.t values ('$key')\"",
        f"{MARIADB} 'select k from test.t'",
    ),
    "etcd": server(
        f"timeout 3 {ETCD.format('.', 'unix://client:1', 'unix://peer:1')} || true",
        ETCD.format("{}", "http://127.0.0.1:{port}", "http://127.0.0.1:{port2}"),
        f"{ETCDCTL} put $key 1 > /dev/null",
        f"{ETCDCTL} get --prefix k --keys-only",
    ),
}


def row(scathe: Path, name: str, out: Path, cases: int) -> str:
    writer, folder, evidence = WRITERS[name], out / name, out / f"{name}.evidence"
    if not evidence.exists():
        folder.mkdir(mode=0o700, parents=True)
        subprocess.run(["sh", "-ec", writer.start], cwd=folder, check=True, capture_output=True)
        command = [str(scathe), "durability", str(folder), "--cases", str(cases), "--out", str(evidence)]
        command += ACK if writer.is_acked else []
        command += ["--read", shlex.join(["sh", "-c", writer.read])] if writer.read else []
        command += ["--serve", writer.serve] if writer.serve else []
        with (out / f"{name}.txt").open("w") as summary:
            subprocess.run(
                [*command, "--", "sh", "-c", writer.write], cwd=out, stdout=summary, stderr=summary
            )

    report = json.loads(subprocess.check_output([scathe, "report", evidence, "--format", "json"]))
    counts = sum(map(Counter, report["faults"].values()), Counter[str]())
    cells = [report["verdict"], counts.total(), *(counts[outcome] for outcome in FINDINGS)]
    return f"| {name} | {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("writers", nargs="*", help=f"some of {', '.join(WRITERS)} (default: all)")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the files and the evidence")
    parser.add_argument("--scathe", type=Path, default=REPOSITORY / "target/release/scathe")
    parser.add_argument("--cases", type=int, default=80)
    options = parser.parse_args()
    print(f"| writer | verdict | states | {' | '.join(FINDINGS)} |\n|---|---|---|---|---|---|---|")
    for name in options.writers or WRITERS:
        try:
            print(row(options.scathe.resolve(), name, options.out.resolve(), options.cases), flush=True)
        except subprocess.CalledProcessError:
            print(f"| {name} | not measured | | | | | |", flush=True)


if __name__ == "__main__":
    main()
