"""Readers for the results of polars and DuckDB. Neither needs pyarrow or NumPy."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from .errors import Opaque, reading
from .tree import Tagged, rows_of
from .walk import Walk

NESTED_SQL_TYPES = ("array", "list", "map", "struct", "union")
# Older versions describe a nested type only as a list or a dict, which may hold times.
ROUNDED_SQL_TYPES = ("DATE", "Date", "INTERVAL", "TIME", "Time", "dict", "list")


def exact_type(dtype: Any) -> Any:
    """The polars type with each time as its integer, since Python's times have no nanoseconds."""
    polars: Any = sys.modules["polars"]
    if isinstance(dtype, polars.Struct):
        return polars.Struct({field.name: exact_type(field.dtype) for field in dtype.fields})
    if isinstance(dtype, polars.List):
        return polars.List(exact_type(dtype.inner))
    if isinstance(dtype, polars.Array):
        return polars.Array(exact_type(dtype.inner), dtype.size)
    return polars.Int64 if dtype.is_temporal() else dtype


def cells(walk: Walk, series: Any) -> list[Any]:
    exact = exact_type(series.dtype)
    return walk.items((series if exact == series.dtype else series.cast(exact)).to_list())


def read_series(walk: Walk, series: Any) -> Any:
    return Tagged("polars.Series", cells(walk, series), name=series.name, dtype=str(series.dtype))


def read_frame(walk: Walk, frame: Any) -> Any:
    columns = frame.get_columns()
    headings = [[column.name, str(column.dtype)] for column in columns]
    return Tagged("polars.DataFrame", rows_of([cells(walk, column) for column in columns]), columns=headings)


def read_lazy_frame(walk: Walk, lazy: Any) -> Any:
    with reading():
        frame = lazy.collect()
    return read_frame(walk, frame)


def read_relation(walk: Walk, relation: Any) -> Any:
    """Fetches DuckDB's own text for each cell, since its Python values drop nanoseconds and infinities."""
    with reading():
        names = relation.columns
        kinds = relation.types
    texts = []
    for number, kind in enumerate(kinds, start=1):
        texts.append(f"CAST(#{number} AS VARCHAR)")
        if kind.id in NESTED_SQL_TYPES:
            # Older versions quote nothing inside a nested value, and JSON alone rounds decimals.
            texts.append(f"CAST(to_json(#{number}) AS VARCHAR)")
    with reading():
        rows = relation.project(", ".join(texts)).fetchall()
    headings = [[name, str(kinds[index])] for index, name in enumerate(names)]
    return Tagged("duckdb.relation", [list(row) for row in rows], columns=headings)


def read_connection(walk: Walk, connection: Any) -> Any:
    """`execute` returns its connection, which then stands for the query's rows and not for the database."""
    with reading():
        headings = [[column[0], str(column[1])] for column in connection.description or []]
    # A statement that is no query leaves one of these columns.
    if [name for name, _ in headings] in ([], ["Count"], ["Success"]):
        return read_database(walk, connection)
    # Fetched in any event, since a connection with rows left in it takes no other query.
    with reading():
        rows = connection.fetchall()
    if any(word in kind for _, kind in headings for word in ROUNDED_SQL_TYPES):
        raise Opaque("would round the times in its rows; call `sql` in place of `execute`")
    return Tagged("duckdb.rows", walk.items(rows), columns=headings)


def read_database(walk: Walk, connection: Any) -> Any:
    with reading():
        pending = connection.fetchall() if connection.description else []
        paths = connection.sql("SELECT path FROM duckdb_databases() WHERE path IS NOT NULL").fetchall()
        # DuckDB shares an open database by its path. One elsewhere may be the function's, to use again.
        if any(os.path.abspath(path).startswith(os.getcwd()) for (path,) in paths):
            walk.closers.append(connection.close)
        tables = connection.sql(
            "SELECT table_catalog, table_schema, table_name FROM information_schema.tables ORDER BY ALL"
        ).fetchall()
        names = [".".join('"' + part.replace('"', '""') + '"' for part in table) for table in tables]
        relations = {name: connection.sql(f"SELECT * FROM {name}") for name in names}
    return Tagged("duckdb.database", walk.pairs(relations.items()), rows=walk.items(pending))


READERS: dict[str, Callable[[Walk, Any], Any]] = {
    "duckdb.DuckDBPyConnection": read_connection,
    "duckdb.DuckDBPyRelation": read_relation,
    "polars.DataFrame": read_frame,
    "polars.DataType": lambda walk, value: Tagged("polars.DataType", str(value)),
    "polars.LazyFrame": read_lazy_frame,
    "polars.Series": read_series,
}
