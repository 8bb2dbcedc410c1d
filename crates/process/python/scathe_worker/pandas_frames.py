"""Readers for pandas' frames, series, indexes and scalars."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from . import arrays
from .tree import Tagged, rows_of, type_name
from .walk import Walk

numpy: Any = sys.modules["numpy"]
pandas: Any = sys.modules["pandas"]


def cells(walk: Walk, column: Any) -> list[Any]:
    """The tree of each cell of a series, a flat index or an array."""
    dtype = column.dtype
    if isinstance(dtype, numpy.dtype):
        return arrays.cells(walk, numpy.asarray(column))
    array = getattr(column, "array", column)
    if isinstance(dtype, pandas.CategoricalDtype):
        words = dict(enumerate(cells(walk, dtype.categories.to_flat_index())))
        words[-1] = None
        return [words[code] if code in words else Tagged("code", code) for code in array.codes.tolist()]
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return arrays.cells(walk, numpy.asarray(array.tz_convert(None)))
    if any(kind.__name__ == "ArrowExtensionArray" for kind in type(array).__mro__):
        from . import arrow

        return arrow.cells(walk, array.__arrow_array__())
    return walk.items(array.tolist())


def read_dtype(walk: Walk, dtype: Any) -> Any:
    if not isinstance(dtype, pandas.CategoricalDtype):
        return str(dtype)
    return {"categories": walk.read(dtype.categories, ".categories"), "ordered": dtype.ordered}


def levels(index: Any) -> list[Any]:
    return [index.get_level_values(level) for level in range(index.nlevels)]


def headings(walk: Walk, columns: list[Any]) -> list[Any]:
    return [[walk.read(column.name, ".name"), read_dtype(walk, column.dtype)] for column in columns]


def rows(walk: Walk, columns: list[Any]) -> list[list[Any]]:
    found = []
    for position, column in enumerate(columns):
        walk.steps.append(f'["{column.name}"]' if isinstance(column.name, str) else f"{{column {position}}}")
        try:
            found.append(cells(walk, column))
        finally:
            walk.steps.pop()
    return rows_of(found)


def read_frame(walk: Walk, frame: Any) -> Any:
    index = levels(frame.index)
    is_series = frame.ndim == 1
    columns = [frame] if is_series else [column for _, column in frame.items()]
    # `_metadata` names the attributes that a subclass adds.
    added = {name: getattr(frame, name, None) for name in frame._metadata if name not in ("name", "_name")}
    return Tagged(
        type_name(type(frame)),
        rows(walk, index + columns),
        index=headings(walk, index),
        columns=headings(walk, columns),
        column_levels=None if is_series else headings(walk, levels(frame.columns)),
        attributes=walk.fields({"attrs": frame.attrs, **added}),
    )


def read_index(walk: Walk, index: Any) -> Any:
    return Tagged("pandas.Index", rows(walk, levels(index)), levels=headings(walk, levels(index)))


def read_array(walk: Walk, array: Any) -> Any:
    return Tagged("pandas.array", cells(walk, array), dtype=read_dtype(walk, array.dtype))


def scalar(get: Callable[[Any], Any]) -> Callable[[Walk, Any], Any]:
    return lambda walk, value: Tagged(f"pandas.{type(value).__name__}", walk.read(get(value)))


READERS: dict[str, Callable[[Walk, Any], Any]] = {
    "pandas.BaseOffset": scalar(lambda value: [value.n, value.normalize, value.kwds]),
    "pandas.DataFrame": read_frame,
    "pandas.ExtensionArray": read_array,
    "pandas.ExtensionDtype": lambda walk, value: Tagged("pandas.dtype", read_dtype(walk, value)),
    "pandas.Index": read_index,
    "pandas.Interval": scalar(lambda value: [value.left, value.right, value.closed]),
    "pandas.NAType": scalar(lambda value: None),
    "pandas.NaTType": scalar(lambda value: None),
    "pandas.Period": scalar(lambda value: [value.ordinal, value.freqstr]),
    "pandas.Series": read_frame,
    "pandas.Timedelta": scalar(lambda value: value.asm8),
    "pandas.Timestamp": scalar(lambda value: [value.asm8, value.tzinfo]),
}
