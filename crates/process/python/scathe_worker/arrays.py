"""Readers for NumPy's arrays and archives, and SciPy's sparse matrices."""

from __future__ import annotations

import sys
from typing import Any

from .errors import Opaque, reading
from .objects import attributes
from .tree import MOST_CELLS_AS_TEXT, Tagged, package_of, rows_of, type_name
from .walk import Walk

numpy: Any = sys.modules["numpy"]

# The arrays that hold a sparse matrix. Converting it instead would follow damaged indices in native code.
SPARSE_PARTS = {
    "bsr": ["data", "indices", "indptr"],
    "coo": ["data", "coords"],
    "csc": ["data", "indices", "indptr"],
    "csr": ["data", "indices", "indptr"],
    "dia": ["data", "offsets"],
    "lil": ["data", "rows"],
}


def mark_value_bytes(dtype: Any, used: Any) -> None:
    """Sets those of an item's bytes that hold its value. The rest are whatever was in memory."""
    if dtype.names is not None:
        for name in dtype.names:
            field, offset = dtype.fields[name][:2]
            mark_value_bytes(field, used[offset : offset + field.itemsize])
    elif dtype.subdtype is not None:
        size = dtype.base.itemsize
        for offset in range(0, dtype.itemsize, size or 1):
            mark_value_bytes(dtype.base, used[offset : offset + size])
    elif dtype.char in "gG" and numpy.finfo(dtype).nmant == 63:
        # x86 keeps a long double's ten bytes in twelve or sixteen.
        floats = used.reshape(2 if dtype.char == "G" else 1, -1)
        (floats if dtype.isnative else floats[:, ::-1])[:, :10] = 0xFF
    else:
        used[:] = 0xFF


def value_bytes(array: Any) -> bytes:
    """An array's bytes, with all padding set to zero."""
    data: bytes = array.tobytes()
    if data and (array.dtype.names is not None or array.dtype.char in "gG"):
        used = numpy.zeros(array.dtype.itemsize, "u1")
        mark_value_bytes(array.dtype, used)
        data = (numpy.frombuffer(data, "u1").reshape(-1, len(used)) & used).tobytes()
    return data


def cells(walk: Walk, array: Any) -> list[Any]:
    """The tree of each cell, in C order. The dtype is needed to tell what they mean."""
    flat = array.reshape(-1)
    dtype = flat.dtype
    found: list[Any]
    if dtype.names is not None:
        found = rows_of([nested_cells(walk, flat[name]) for name in dtype.names])
    elif dtype.kind in "biu" or dtype.char in "efd":
        found = flat.tolist()
    elif dtype.kind == "c":
        found = rows_of([cells(walk, flat.real), cells(walk, flat.imag)])
    elif dtype.char == "g":
        found = [numpy.format_float_scientific(cell) for cell in flat]
    elif dtype.kind == "M" and numpy.datetime_data(dtype)[0] in ("D", "s", "ms", "us", "ns"):
        found = numpy.datetime_as_string(flat.astype(dtype.newbyteorder("="))).tolist()
    elif dtype.kind in "mM":
        found = flat.astype("i8").tolist()
    elif dtype.hasobject or dtype.kind == "S" or (dtype.kind == "U" and is_unicode(flat)):
        found = walk.items(flat.tolist())
    else:
        found = [flat[index : index + 1].tobytes().hex() for index in range(len(flat))]
    return found


def is_unicode(flat: Any) -> bool:
    """Whether each character is one that Python can hold. Damage can leave any 32 bits."""
    points = numpy.frombuffer(flat.tobytes(), flat.dtype.byteorder + "u4")
    return bool((points <= sys.maxunicode).all())


def nested_cells(walk: Walk, array: Any) -> Any:
    """The trees of an array's cells, nested as `tolist` would nest them."""
    found = cells(walk, array)
    if array.ndim == 0:
        return found[0]
    if array.size:
        for length in reversed(array.shape[1:]):
            found = [found[start : start + length] for start in range(0, len(found), length)]
    return found


def read_array(walk: Walk, value: Any) -> Any:
    array = numpy.asarray(value)
    is_large = array.size > MOST_CELLS_AS_TEXT and not array.dtype.hasobject
    content = value_bytes(array) if is_large else nested_cells(walk, array)
    return Tagged("numpy.ndarray", content, dtype=str(array.dtype), shape=list(array.shape))


def read_scalar(walk: Walk, value: Any) -> Any:
    if isinstance(value, (str, float)):
        return float(value) if isinstance(value, float) else str.__str__(value)
    return Tagged(f"numpy.{value.dtype}", nested_cells(walk, numpy.asarray(value)))


def read_masked(walk: Walk, value: Any) -> Any:
    if package_of(type(value)) != "numpy":
        raise Opaque("may hold more than its data and its mask")
    mask = numpy.ma.getmaskarray(value)
    # What lies under the mask is no value, and may be whatever was in memory.
    filled = value.filled(numpy.zeros((), value.dtype))
    return Tagged("numpy.ma.MaskedArray", read_array(walk, filled), mask=read_array(walk, mask))


def read_archive(walk: Walk, archive: Any) -> Any:
    walk.closers.append(archive.close)
    with reading():
        members = [(name, archive[name]) for name in archive.files]
    return Tagged("numpy.lib.npyio.NpzFile", walk.pairs(members))


def read_sparse(walk: Walk, matrix: Any) -> Any:
    if matrix.format == "dok":
        parts = {"items": sorted(matrix.items())}
    elif matrix.format == "coo" and not hasattr(matrix, "coords"):
        parts = {"data": matrix.data, "coords": [matrix.row, matrix.col]}
    else:
        parts = {name: getattr(matrix, name) for name in SPARSE_PARTS[matrix.format]}
    shape = [int(length) for length in matrix.shape]
    return Tagged(type_name(type(matrix)), walk.fields(parts), dtype=str(matrix.dtype), shape=shape)


def own_form(walk: Walk, value: Any) -> tuple[Any, list[bytes] | None]:
    """Returns the value, and its bytes if it is a plain array."""
    if not isinstance(value, (numpy.ndarray, numpy.generic)) or value.dtype.hasobject:
        return value, None
    if hasattr(type(value), "mask") or (package_of(type(value)) != "numpy" and attributes(value)):
        return value, None
    return value, [f"array {value.dtype} {value.shape}\n".encode(), value_bytes(value)]


READERS = {
    "numpy.MaskedArray": read_masked,
    "numpy.NpzFile": read_archive,
    "numpy.dtype": lambda walk, value: Tagged("numpy.dtype", str(value)),
    "numpy.generic": read_scalar,
    "numpy.ndarray": read_array,
    "scipy._spbase": read_sparse,
    "scipy.spmatrix": read_sparse,
}
