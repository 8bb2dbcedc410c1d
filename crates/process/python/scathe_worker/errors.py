"""Tells an error of the reader from a limit of ours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

LONGEST_MESSAGE = 4000
# This leaves room for the place of the error, which follows it.
LONGEST_SCHEMA_MESSAGE = 1000

# For results that scathe does not read, the body of a function that does.
WRAPPERS = {
    "sqlite3.Connection": "return list({call}.iterdump())",
    "tarfile.TarFile": "t = {call}; return [(m.name, m.isfile() and t.extractfile(m)) for m in t]",
    "wave.Wave_read": "w = {call}; return w.getparams(), w.readframes(w.getnframes())",
    "zipfile.ZipFile": "z = {call}; return [(m.filename, z.read(m)) for m in z.infolist()]",
}


class Refusal(Exception):
    """The reader raised, in the function or while a lazy result was read."""


class Exited(Refusal):
    """The reader called `sys.exit` to report success. It ends the reading too, but is no refusal."""


class Opaque(Exception):
    """A value keeps its content where it cannot be read. The text ends the sentence "it is a TYPE, which"."""


class Unreadable:
    """Why a result cannot be compared."""

    def __init__(self, result_type: str, cause: str) -> None:
        self.result_type = result_type
        self.cause = cause

    def message(self, function: str) -> str:
        body = WRAPPERS.get(self.result_type, "return {call}.<the data>").format(call=f"{function}(path)")
        return (
            f"the {self.result_type} that {function} returns cannot be read in full, so wrong data in it "
            f"could go unseen: {self.cause}. Give --python a function that returns the data itself:\n"
            f"    def read(path): {body}"
        )


class reading:
    """Marks the calls in which a library reads the file. Only an error inside them is a refusal."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            raise ending(error) from None


def ending(error: BaseException) -> Refusal:
    """What the reader meant by an exception, going by the exit code that it would give a command."""
    if isinstance(error, SystemExit):
        code = error.code
        if code is None or (isinstance(code, int) and code % 256 == 0):
            return Exited()
    return Refusal(describe(error))


def each(items: Iterable[Any]) -> Iterator[Any]:
    """Iterates as the reader. An error in the caller's loop does not pass through here."""
    end = object()
    with reading():
        iterator = iter(items)
    while True:
        with reading():
            item = next(iterator, end)
        if item is end:
            return
        yield item


def describe(error: BaseException) -> str:
    is_of_jsonschema = type(error).__module__ == "jsonschema.exceptions" and hasattr(error, "absolute_path")
    return printable(f"{type(error).__name__}: {schema_error(error) if is_of_jsonschema else error}")


def schema_error(error: Any) -> str:
    """jsonschema's own text names the place only after the whole schema, where it would be cut off."""
    steps = "".join(f"[{step!r}]" for step in error.absolute_path)
    message = error.message[:LONGEST_SCHEMA_MESSAGE]
    return f"{message}\nFailed validating {error.validator!r}\nOn instance{steps}:"


def printable(text: str) -> str:
    """Shortens a message, and escapes lone surrogates, which scathe's JSON parser refuses."""
    return text[:LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
