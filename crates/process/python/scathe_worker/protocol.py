"""Imports the user's function, and answers scathe's requests with it."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import json
import os
import signal
import sys
import traceback
import types
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from .errors import Exited, Refusal, describe, ending, printable
from .output import Output, render


def import_module(name: str, function_name: str) -> Any:
    """If the module itself is missing, and not one that it imports, the error says how to name a file."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        example = f"folder/{os.path.basename(name).split('.')[-1]}.py:{function_name}"
        raise ModuleNotFoundError(f"{error}; for a file, give its path, as in {example}") from None


def load(folder: str, module_name: str, function_name: str, role: str) -> Callable[[str], Any]:
    """Imports the user's function as Python would from their own folder. With a `role`, it is a model."""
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
        found = import_module(module_name, function_name)
    for name in function_name.split("."):
        found = getattr(found, name)
    if role:
        from .models import ROLES

        return ROLES[role](found)
    if not callable(found):
        raise TypeError(f"{function_name} is not a function")
    function: Callable[[str], Any] = found
    return function


def argument(path: str, takes: str, files: ExitStack) -> Any:
    """What the function is given. A stream stays open in `files`, since a lazy result reads from it later."""
    if takes == "path":
        return path
    stream = files.enter_context(open(path, "rb"))  # noqa: SIM115
    if takes == "stream":
        return stream
    content = stream.read()
    return content if takes == "bytes" else content.decode()


def call(function: Callable[[Any], Any], path: str, takes: str, files: ExitStack) -> Any:
    """Calls the function. Whatever it raises becomes a `Refusal`."""
    try:
        value = function(argument(path, takes, files))
        if isinstance(value, types.CoroutineType):
            value = importlib.import_module("asyncio").run(value)
        # A verdict that was computed with NumPy.
        return bool(value) if repr(type(value)).startswith("<class 'numpy.bool") else value
    except BaseException as error:
        raise ending(error) from None


def answer(function: Callable[[str], Any], name: str, takes: str, request: dict[str, Any]) -> dict[str, Any]:
    """Runs one case, stores its output, and returns the reply without its id."""
    os.chdir(request["dir"])
    folder = os.getcwd()
    reply: dict[str, Any] = {"ok": True}
    try:
        with ExitStack() as files:
            value = call(function, request["path"], takes, files)
            output = Output([]) if value is None else render(value, folder)
    except Exited:
        return {"ok": True, "exited": True, "streamed": 0}
    except Refusal as refusal:
        return {"ok": False, "error": str(refusal)}
    if value is None:
        reply["none"] = True
    if output.unreadable is not None:
        reply["unreadable"] = printable(output.unreadable.message(name))
    try:
        reply["streamed"] = overwrite(open_stream(request["stream"]), output.parts)
    except OSError as error:
        return {"ok": False, "error": describe(error), "unwritten": True}
    return reply


@functools.lru_cache(maxsize=None)  # noqa: UP033, since `cache` needs Python 3.9
def open_stream(path: str) -> int:
    """Opens the file for the output, once. Making one for each case takes longer than many functions do."""
    return os.open(path, os.O_WRONLY)


def overwrite(stream: int, parts: list[bytes]) -> int:
    """Writes from the start of a file, and returns the number of bytes."""
    offset = 0
    for part in parts:
        rest = memoryview(part)
        while rest:
            written = os.pwrite(stream, rest, offset)
            offset += written
            rest = rest[written:]
    return offset


def serve(folder: str, module_name: str, function_name: str, role: str, takes: str) -> None:
    """Answers one request a line, until stdin closes."""
    # The protocol moves to descriptors of its own, out of the way of what the function prints or reads.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.argv[:] = [module_name]
    # As an exception, an interrupt from outside would pass for the function's refusal.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # By default a warning shows once a process, which would make a case's stderr depend on those before it.
    for category in (UserWarning, RuntimeWarning):
        warnings.simplefilter("always", category)
    try:
        function = load(folder, module_name, function_name, role)
    except BaseException as error:
        sys.exit("".join(traceback.format_exception_only(type(error), error)).rstrip())
    module = os.path.basename(module_name)[:-3] if module_name.endswith(".py") else module_name
    name = f"{module}.{function_name}"

    replies.write(b'{"ready": true}\n')
    for line in requests:
        request = json.loads(line)
        reply = {"id": request["id"], **answer(function, name, takes, request)}
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream is not None and not stream.closed:
                stream.flush()
        replies.write(json.dumps(reply).encode() + b"\n")
