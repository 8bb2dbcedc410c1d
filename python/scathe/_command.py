"""Finds and runs the `scathe` binary that the wheel installed."""

from __future__ import annotations

import inspect
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from numbers import Number
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, Union

StrPath = Union[str, "os.PathLike[str]"]
Program = Union[str, Sequence[StrPath], Callable[[Any], object]]
Value = Union[StrPath, int, float]
Option = Union[None, bool, Value, Sequence[Value], Mapping[str, Value]]

# Done, findings and inconclusive are results. Every other code means that there is none.
RESULTS = (0, 10, 12)

# Each of these options takes one command, so a list is its words.
COMMANDS = ("decoder", "read", "ready", "serve")


class ScatheError(Exception):
    """scathe gave no result, such as when the control failed. The message names the cause and the remedy."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message, exit_code)
        self.exit_code = exit_code

    def __str__(self) -> str:
        return str(self.args[0])


@cache
def binary() -> Path:
    """By the wheel's own record, since the environment's folder of scripts need not be on PATH."""
    for file in metadata.files("scathe") or []:
        if file.name == "scathe":
            return Path(file.locate())
    raise FileNotFoundError("the scathe package has no binary; install it again with pip")


def run(arguments: Sequence[StrPath], made: Path | None = None) -> subprocess.CompletedProcess[str]:
    """`made` is a folder to remove if the command fails and leaves it empty."""
    if "scathe_worker" in sys.modules:
        raise RuntimeError(
            "scathe imports the function's module again, and that starts scathe; "
            'put the call under `if __name__ == "__main__":`'
        )
    command = [os.fspath(word) for word in (binary(), *arguments)]
    ran = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if ran.returncode not in RESULTS:
        if made is not None:
            with suppress(OSError):
                made.rmdir()
        raise ScatheError(ran.stderr.strip(), ran.returncode)
    return ran


def new_folder(job: str) -> Path:
    os.makedirs("scathe.out", exist_ok=True)
    # One that is there already is the user's choice.
    with suppress(FileExistsError), open("scathe.out/.gitignore", "x", encoding="utf-8") as file:
        file.write("# Written by scathe. Evidence holds copies of your data.\n*\n")
    return Path(tempfile.mkdtemp(prefix=f"{job}-", dir="scathe.out"))


def flags(options: Mapping[str, Option]) -> Iterator[str]:
    """Each value is joined to its flag, so that one with a leading dash stays a value."""
    for name, option in options.items():
        flag = "--" + name.replace("_", "-")
        if option is None or isinstance(option, bool):
            yield from [flag] if option else []
        elif isinstance(option, Mapping):
            yield from (f"{flag}={key}={word(name, value)}" for key, value in option.items())
        elif isinstance(option, (str, bytes)) or not isinstance(option, Iterable):
            yield f"{flag}={word(name, option)}"
        else:
            words = [word(name, value) for value in option]
            if name in COMMANDS and len(words) > 1:
                words = [shlex.join(words)]
            yield from (f"{flag}={value}" for value in words)


def word(name: str, value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, (str, Number)):
        return str(value)
    raise TypeError(f"`{name}` cannot be a {type(value).__name__}; give it as on the command line")


def program_arguments(program: Program | None) -> list[StrPath]:
    if program is None:
        return []
    if isinstance(program, str):
        return ["--", *shlex.split(program)]
    if callable(program):
        return [f"--python={function_name(program)}", f"--interpreter={sys.executable}"]
    return ["--", *program]


def function_name(function: Callable[[Any], object]) -> str:
    """How a worker process can import the function again."""
    module = inspect.getmodule(function)
    # A bound method would lose its object on the way.
    if module is not None and not inspect.ismethod(function) and (name := name_in(module, function)):
        file = getattr(module, "__file__", None) or ""
        # A test module or a script is on no import path but this process's own.
        if file.endswith(".py") and not module.__package__:
            return f"{os.path.abspath(file)}:{name}"
        if module.__name__ != "__main__":
            return f"{module.__name__}:{name}"
    raise TypeError(
        f"{function!r} cannot be imported by another process; define it at the top level of a module"
    )


def name_in(module: ModuleType, function: object) -> str | None:
    """A name that leads to this very function. Its own may not, since a decorator copies that of another."""
    for name in (getattr(function, "__qualname__", ""), *vars(module)):
        with suppress(AttributeError):
            if attrgetter(name)(module) is function:
                return name
    return None
