"""Turns a result into the bytes that are compared: equal for equal data in any process, and only then."""

from __future__ import annotations

import importlib
import json
import sys
from typing import Any

from .errors import Refusal, Unreadable, describe, reading
from .objects import attributes, is_stream
from .statement import outline, statement
from .tree import Tagged, package_of, to_json, type_name
from .walk import MODULES, Walk, known_base

# A level of the result takes several calls, and a parser may nest as deep as the usual limit of 1,000.
RECURSION_LIMIT = 8_000


class Output:
    """The bytes of a result, in parts, and the reason if they are not all of it."""

    def __init__(self, parts: list[bytes], unreadable: Unreadable | None = None) -> None:
        self.parts = parts
        self.unreadable = unreadable


def render(value: Any, folder: str) -> Output:
    """Returns the output for a result. `folder` is the case's own, whose name must not show in it.

    Raises `Refusal` if the reader fails while a lazy result is read.
    """
    if type(value) is bytes:
        return Output([value])
    walk = Walk()
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        parts = parts_of(walk, value, folder)
    except Refusal:
        raise
    except BaseException as error:
        walk.note_gap(value, f"scathe failed to read ({describe(error)})")
        parts = []
    finally:
        sys.setrecursionlimit(limit)
        close(walk)
    return Output(parts, None if walk.gap is None else Unreadable(type_name(type(value)), walk.gap))


def close(walk: Walk) -> None:
    """Closes everything. A stream may check its data only now, so an error is the reader's."""
    refusals = []
    for closer in reversed(walk.closers):
        try:
            with reading():
                closer()
        except Refusal as refusal:
            refusals.append(str(refusal))
    walk.closers.clear()
    if refusals and sys.exc_info()[0] is None:
        raise Refusal(refusals[0])


def parts_of(walk: Walk, value: Any, folder: str) -> list[bytes]:
    """Returns the bytes of a result: as they are, in a form of its own, or as a tree."""
    base, reader = known_base(value)
    if reader is None and is_stream(value):
        value = walk.content(value)
        base, reader = known_base(value)
    if base in (bytes, bytearray, memoryview, str) and not attributes(value):
        return [encode(value) if base is str else bytes(value)]
    # Images, arrays and flat tables have forms of their own, which are smaller and faster than a tree.
    package = package_of(base)
    if package in ("PIL", "numpy", "pyarrow"):
        module = importlib.import_module(f"{__package__}.{MODULES[package]}")
        value, parts = module.own_form(walk, value)
        if parts is not None:
            return list(parts)

    tree = walk.read(value)
    stated = statement(tree)
    if walk.gap is not None:
        # An audit stops here. A validator's rejection must stand, whatever else it carries.
        if stated is None and tree is not None:
            return [encode(f"{to_json(outline(tree))}\nwith types: not read in full\n")]
        return [] if stated is None else [encode(to_json(stated) + "\n")]
    attachments: list[bytes] = []
    text = text_of(tree, attachments)
    if stated is not None and to_json(stated) + "\n" != text:
        text = f"{to_json(stated)}\nwith types: {text}"
    # Each parallel job has a folder of its own.
    text = text.replace(to_json(folder)[1:-1], "{dir}")
    return [encode(text), *attachments]


def text_of(tree: Any, attachments: list[bytes]) -> str:
    """The tree as JSON. Its bytes go to `attachments`, in the order in which the text names them."""

    def attach(data: bytes) -> Tagged:
        attachments.append(data)
        return Tagged("attached bytes", len(data))

    dump = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=attach).encode
    if not isinstance(tree, Tagged) or not isinstance(tree.content, list):
        return dump(tree) + "\n"
    # A row a line, so that a finding shows the row that differs.
    details = dict(list(tree.items())[1:])
    lines = [f"{tree.name} {dump(details)}", *(f"- {dump(row)}" for row in tree.content)]
    return "\n".join(lines) + "\n"


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
