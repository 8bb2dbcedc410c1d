"""Clients of storage engines. `ENGINE FOLDER` prints every key, and `ENGINE FOLDER KEY...` saves those."""

import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module

# How to save one key, and how to list them all.
Store = tuple[Callable[[str], object], Callable[[], Iterable[object]]]


def sqlite(folder: str, mode: str, synchronous: str) -> Store:
    db = import_module("sqlite3").connect(f"{folder}/db", isolation_level=None)
    db.executescript(
        f"pragma synchronous={synchronous}; pragma journal_mode={mode}; create table if not exists t(k)"
    )
    return (
        lambda key: db.execute("insert into t values (?)", [key]),
        lambda: (key for (key,) in db.execute("select k from t")),
    )


def duckdb(folder: str) -> Store:
    db = import_module("duckdb").connect(f"{folder}/store.db")
    db.execute("create table if not exists t(k text)")
    return (
        lambda key: db.execute(f"insert into t values ('{key}')"),
        lambda: (key for (key,) in db.execute("select k from t").fetchall()),
    )


def lmdb(folder: str, *settings: str) -> Store:
    env = import_module("lmdb").open(
        folder, map_size=1 << 20, writemap="writemap" in settings, sync="nosync" not in settings
    )

    def put(key: str) -> None:
        with env.begin(write=True) as transaction:
            transaction.put(key.encode(), b"value")

    return put, lambda: (b" ".join(pair).decode() for pair in env.begin().cursor())


def leveldb(folder: str, setting: str) -> Store:
    db = import_module("plyvel").DB(folder, create_if_missing=True)
    return (
        lambda key: db.put(key.encode(), b"value", sync=setting == "sync"),
        lambda: (b" ".join(pair).decode() for pair in db),
    )


def rocksdb(folder: str, setting: str) -> Store:
    rocksdict = import_module("rocksdict")
    db = rocksdict.Rdict(folder, rocksdict.Options(raw_mode=True))
    options = rocksdict.WriteOptions()
    options.sync, options.disable_wal = setting == "sync", setting == "nolog"
    return lambda key: db.put(key.encode(), b"value", options), lambda: (key.decode() for key in db.keys())


def main() -> None:
    (name, *settings), folder, keys = sys.argv[1].split("-"), sys.argv[2], sys.argv[3:]
    put, items = globals()[name](folder, *settings)
    for key in keys:
        put(key)
        os.write(1, f"saved {key}\n".encode())
    for item in [] if keys else items():
        print(item)


if __name__ == "__main__":
    main()
