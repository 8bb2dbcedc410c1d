"""The warm worker behind --python. It needs only the standard library, and Python 3.8."""

from __future__ import annotations

import dataclasses
import importlib
import importlib.util
import json
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any


def load(folder: str, module_name: str, function_name: str) -> Callable[[str], Any]:
    """Imports the user's function as Python would from their own folder."""
    sys.path[:] = [folder, *(entry for entry in sys.path if entry)]
    found: Any
    if module_name.endswith(".py") and os.path.isfile(module_name):
        sys.path.insert(0, os.path.dirname(module_name))
        spec = importlib.util.spec_from_file_location(os.path.basename(module_name)[:-3], module_name)
        if spec is None or spec.loader is None:
            raise ImportError(f"cannot import {module_name}")
        found = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(spec.name, found)
        spec.loader.exec_module(found)
    elif module_name.endswith(".py"):
        raise FileNotFoundError(f"there is no file {module_name}")
    else:
        found = importlib.import_module(module_name)
    for name in function_name.split("."):
        found = getattr(found, name)
    if not callable(found):
        raise TypeError(f"{function_name} is not a function")
    function: Callable[[str], Any] = found
    return function


def is_from(value: Any, package: str) -> bool:
    return any(kind.__module__.split(".")[0] == package for kind in type(value).__mro__)


def finish(value: Any) -> Any:
    """Does the reading that a lazy result has put off, so that its errors count as the reader's."""
    if is_from(value, "PIL") and hasattr(value, "load"):
        value.load()
    elif hasattr(value, "read_all"):
        return value.read_all()
    elif hasattr(value, "read") and hasattr(value, "close"):
        with value:
            return value.read()
    elif isinstance(value, Iterator):
        return list(value)
    return value


def render_table(table: Any) -> bytes:
    import pyarrow
    import pyarrow.csv

    schema = table.schema.to_string(truncate_metadata=False, show_schema_metadata=False)
    sink = pyarrow.BufferOutputStream()
    try:
        pyarrow.csv.write_csv(table, sink)
        rows: bytes = sink.getvalue().to_pybytes()
    except pyarrow.ArrowException:  # nested or binary columns
        rows = render(table.to_pylist())
    return f"{schema}\n".encode() + rows


def plain(value: Any) -> Any:
    """A value that JSON can hold. Nothing is abbreviated, as the repr of an array or a table would be."""
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (bytes, bytearray, memoryview)):
        return {"hex": value.hex()}
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else repr(key): plain(item) for key, item in value.items()}
    if isinstance(value, (set, frozenset)):
        return sorted(map(plain, value), key=repr)
    if is_from(value, "PIL") and hasattr(value, "tobytes"):
        return plain(render(value))
    if is_from(value, "pandas") and hasattr(value, "to_csv"):
        return value.to_csv()
    for method in ("to_pylist", "tolist", "to_dicts", "to_list", "model_dump"):
        if hasattr(value, method):
            return plain(getattr(value, method)())
    if hasattr(value, "__iter__"):
        return [plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    text = repr(value)
    # A repr with an address in it differs from run to run, and says nothing of the content.
    return plain(vars(value)) if " at 0x" in text and hasattr(value, "__dict__") else text


def render(value: Any) -> bytes:
    """The output for a returned value: equal for equal data, in any process."""
    if value is None:
        return b""
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    if is_from(value, "PIL") and hasattr(value, "tobytes"):
        pixels: bytes = value.tobytes()
        return f"image {value.mode} {value.size} {value.getpalette()}\n".encode() + pixels
    if is_from(value, "numpy") and hasattr(value, "dtype") and not value.dtype.hasobject:
        cells: bytes = value.tobytes()
        return f"array {value.dtype} {value.shape}\n".encode() + cells
    if is_from(value, "pyarrow") and hasattr(value, "num_columns"):
        return render_table(value)
    value = plain(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) + "\n"
    return text.encode("utf-8", "surrogatepass")


def answer(function: Callable[[str], Any], request: dict[str, Any]) -> dict[str, Any]:
    os.chdir(request["dir"])
    try:
        value = finish(function(request["path"]))
    except SystemExit as stop:
        if stop.code not in (None, 0):
            return {"ok": False, "error": f"SystemExit: {stop.code}"}
        value = None
    except BaseException as error:
        return {"ok": False, "error": describe(error)}
    try:
        output = render(value)
    except Exception as error:
        # The function reported success, so a result that cannot even be shown is wrong data, not a refusal.
        # The random part keeps two such results from passing as equal, in the control as well.
        output = f"cannot render the result: {describe(error)} [{os.urandom(4).hex()}]\n".encode()
    try:
        with open(request["out"], "wb") as out:
            out.write(output)
    except OSError as error:
        return {"ok": False, "error": describe(error)}
    return {"ok": True}


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:4000].encode(errors="backslashreplace").decode()


def main() -> None:
    # The protocol moves to descriptors of its own, out of the way of what the function prints or reads.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    folder, module_name, function_name = sys.argv[1:]
    sys.argv[:] = [module_name]
    # By default a warning shows once a process, which would make a case's stderr depend on those before it.
    for category in (UserWarning, RuntimeWarning):
        warnings.simplefilter("always", category)
    try:
        function = load(folder, module_name, function_name)
    except BaseException as error:
        sys.exit("".join(traceback.format_exception_only(type(error), error)).rstrip())

    replies.write(b'{"ready": true}\n')
    for line in requests:
        request = json.loads(line)
        reply = {"id": request["id"], **answer(function, request)}
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream is not None and not stream.closed:
                stream.flush()
        replies.write(json.dumps(reply).encode() + b"\n")


if __name__ == "__main__":
    main()
