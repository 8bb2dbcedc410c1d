"""Readers for Arrow's tables, arrays and lazy sources.

A damaged file can give text that is not UTF-8, or a time that Python cannot hold. That is wrong data which
the reader accepted, so nothing here may raise on it as `to_pylist` would.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import Any

from .errors import reading
from .tree import Tagged, rows_of
from .walk import Walk, known_base

pyarrow: Any = sys.modules["pyarrow"]
types = pyarrow.types

DAY_IN_MILLISECONDS = 86_400_000
TEXT_AS_BINARY = {"string": "binary", "large_string": "large_binary", "string_view": "binary_view"}


def chunks(array: Any) -> list[Any]:
    return list(array.chunks) if isinstance(array, pyarrow.ChunkedArray) else [array]


def integers(array: Any) -> list[Any]:
    return list(array.view(pyarrow.int32() if array.type.bit_width == 32 else pyarrow.int64()).to_pylist())


def cells(walk: Walk, array: Any) -> list[Any]:
    """The tree of each cell. The type is needed to tell what they mean."""
    return [cell for chunk in chunks(array) for cell in chunk_cells(walk, chunk)]


def chunk_cells(walk: Walk, array: Any) -> list[Any]:
    kind = array.type
    if len(array) == 0:
        return []
    if isinstance(kind, pyarrow.BaseExtensionType):
        return cells(walk, array.storage)
    if types.is_dictionary(kind):
        return dictionary_cells(walk, array)
    if types.is_union(kind):
        return [[cell.type_code, read_scalar(walk, cell.value)] if cell.is_valid else None for cell in array]
    if hasattr(kind, "run_end_type"):
        return cells(walk, importlib.import_module("pyarrow.compute").run_end_decode(array))
    if types.is_struct(kind) or hasattr(array, "values"):
        present = array.is_valid().to_pylist()
        return [cell if present[row] else None for row, cell in enumerate(nested_cells(walk, array))]
    if str(kind) in TEXT_AS_BINARY:
        texts = array.view(getattr(pyarrow, TEXT_AS_BINARY[str(kind)])()).to_pylist()
        return [text if text is None else text.decode(errors="surrogateescape") for text in texts]
    if types.is_temporal(kind) and kind.bit_width <= 64:
        return time_cells(array)
    return walk.items(array.to_pylist())


def dictionary_cells(walk: Walk, array: Any) -> list[Any]:
    words = cells(walk, array.dictionary)

    def word(index: int) -> Any:
        if not 0 <= index < len(words):
            return Tagged("index outside the dictionary", index)
        return [words[index], index] if array.type.ordered else words[index]

    return [index if index is None else word(index) for index in array.indices.to_pylist()]


def nested_cells(walk: Walk, array: Any) -> list[Any]:
    kind = array.type
    rows = range(len(array))
    if types.is_struct(kind):
        fields = [cells(walk, array.field(index)) for index in range(kind.num_fields)]
        return rows_of(fields) or [[] for _ in rows]
    # `values` is the whole child array, whatever slice of it this array is.
    if types.is_fixed_size_list(kind):
        starts = [(array.offset + row) * kind.list_size for row in rows]
        ends = [start + kind.list_size for start in starts]
    elif hasattr(array, "sizes"):
        starts = [start or 0 for start in array.offsets.to_pylist()]
        ends = [starts[row] + (size or 0) for row, size in enumerate(array.sizes.to_pylist())]
    else:
        starts = array.offsets.to_pylist()
        ends = starts[1:]
    first = max(min(starts), 0)
    values = cells(walk, array.values[first : max(*ends, first)])
    return [values[starts[row] - first : ends[row] - first] for row in rows]


def time_cells(array: Any) -> list[Any]:
    if types.is_date64(array.type):  # Its text leaves out the time of day.
        return integers(array)
    try:
        return list(array.cast(pyarrow.string()).to_pylist())
    except pyarrow.ArrowException:  # an unknown time zone
        return integers(array)


def fits_csv(column: Any) -> bool:
    """Whether CSV keeps all that a column holds."""
    kind = column.type
    if types.is_date64(kind):
        return not any(
            (cell or 0) % DAY_IN_MILLISECONDS for part in chunks(column) for cell in integers(part)
        )
    if types.is_dictionary(kind):
        return not kind.ordered and all(map(is_valid, chunks(column)))
    return kind.num_fields == 0 and not isinstance(kind, pyarrow.BaseExtensionType)


def is_valid(array: Any) -> bool:
    try:
        array.validate(full=True)
    except pyarrow.ArrowException:
        return False
    return True


def as_csv(table: Any) -> list[bytes] | None:
    """A table's schema and its CSV, or None if those would lose something."""
    try:
        if table.num_columns == 0 or not all(map(fits_csv, table.columns)):
            return None
        schema = table.schema.to_string(truncate_metadata=False, show_schema_metadata=False)
        sink = pyarrow.BufferOutputStream()
        importlib.import_module("pyarrow.csv").write_csv(table, sink)
    except (pyarrow.ArrowException, UnicodeDecodeError):  # bytes that are not text
        return None
    if " chars omitted)" in schema:
        return None
    return [f"{schema}\n".encode(), sink.getvalue().to_pybytes()]


def text(get: Callable[[], str]) -> str:
    """A name or a type, which pyarrow decodes only when it is asked for."""
    try:
        return get()
    except UnicodeDecodeError as error:
        return error.object.decode(errors="surrogateescape")


def read_field(walk: Walk, field: Any) -> Any:
    metadata = walk.read(field.metadata, ".metadata")
    return [text(lambda: field.name), text(lambda: str(field.type)), field.nullable, metadata]


def read_table(walk: Walk, table: Any) -> Any:
    fields = [read_field(walk, field) for field in table.schema]
    # A column cannot be fetched while its name is not UTF-8.
    table = table.rename_columns([str(index) for index in range(len(fields))])
    columns = [cells(walk, column) for column in table.columns]
    return Tagged("pyarrow.Table", rows_of(columns), columns=fields, rows=table.num_rows)


def read_array(walk: Walk, array: Any) -> Any:
    return Tagged("pyarrow.Array", cells(walk, array), type=text(lambda: str(array.type)))


def read_scalar(walk: Walk, scalar: Any) -> Any:
    return Tagged("pyarrow.Scalar", cells(walk, pyarrow.repeat(scalar, 1))[0], type=str(scalar.type))


def read_schema(walk: Walk, schema: Any) -> Any:
    fields = [read_field(walk, field) for field in schema]
    return Tagged("pyarrow.Schema", fields, metadata=walk.read(schema.metadata, ".metadata"))


def load(walk: Walk, source: Any) -> Any:
    """Reads a lazy source into a table, and has it closed later."""
    if hasattr(source, "close"):
        walk.closers.append(source.close)
    method = next(name for name in ("read_all", "to_table", "read") if hasattr(source, name))
    with reading():
        return getattr(source, method)()


def read_source(walk: Walk, source: Any) -> Any:
    return walk.read(load(walk, source))


def own_form(walk: Walk, value: Any) -> tuple[Any, list[bytes] | None]:
    """Returns the value, and its bytes as CSV if it is a flat table."""
    if known_base(value)[1] is read_source:
        value = load(walk, value)
    return value, as_csv(value) if isinstance(value, (pyarrow.Table, pyarrow.RecordBatch)) else None


READERS: dict[str, Callable[[Walk, Any], Any]] = {
    "pyarrow.Array": read_array,
    "pyarrow.Buffer": lambda walk, value: walk.read(value.to_pybytes()),
    "pyarrow.ChunkedArray": read_array,
    "pyarrow.DataType": lambda walk, value: Tagged("pyarrow.DataType", str(value)),
    "pyarrow.Dataset": read_source,
    "pyarrow.Field": lambda walk, value: Tagged("pyarrow.Field", read_field(walk, value)),
    "pyarrow.Fragment": read_source,
    "pyarrow.ORCFile": read_source,
    "pyarrow.ParquetDataset": read_source,
    "pyarrow.ParquetFile": read_source,
    "pyarrow.RecordBatch": read_table,
    "pyarrow.RecordBatchReader": read_source,
    "pyarrow.Scalar": read_scalar,
    "pyarrow.Scanner": read_source,
    "pyarrow.Schema": read_schema,
    "pyarrow.Table": read_table,
    "pyarrow._RecordBatchFileReader": read_source,
}
