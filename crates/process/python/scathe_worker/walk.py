"""Reads a value and all that it holds into a tree."""

from __future__ import annotations

import functools
import importlib
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

from .errors import Opaque, Refusal, describe, each, reading
from .objects import attributes, has_native_state, is_stream, offered_attributes
from .tree import TAG, Tagged, package_of, to_json, type_name

# The module whose READERS know a package's classes. It is imported when one of them is first met.
MODULES = {
    package: module
    for module, packages in {
        "arrays": "numpy scipy",
        "arrow": "pyarrow",
        "images": "PIL",
        "pandas_frames": "pandas",
        "queries": "duckdb polars",
        "standard": "array builtins collections configparser csv datetime decimal enum fractions itertools "
        "lxml pathlib pydantic pydantic_core re sqlite3 uuid xml zoneinfo",
        "stores": "cftime h5py xarray zarr",
        "tensors": "torch",
    }.items()
    for package in packages.split()
}
SCALARS = frozenset([type(None), bool, float, str])
# Python refuses to print an int of more than 4,300 digits.
LARGEST_INT = 1 << 14_000
# A message shows no more of the way to a value.
MOST_STEPS_SHOWN = 20
HEX_DIGITS = frozenset("0123456789abcdef")


def known_base(value: object) -> tuple[type, Callable[[Walk, Any], Any] | None]:
    """The nearest class of a value that has a reader, and that reader."""
    kind: type = type(value)
    return known_base_of(kind)


@functools.lru_cache(maxsize=1024)
def known_base_of(kind: type) -> tuple[type, Callable[[Walk, Any], Any] | None]:
    """The nearest base class that has a reader, and that reader."""
    bases = kind.__mro__[:-1]
    # An IntEnum is first of all an enum, and a numpy.str_ a NumPy scalar.
    for base in sorted(bases, key=lambda base: base.__module__ == "builtins"):
        package = package_of(base)
        if package in MODULES:
            readers = importlib.import_module(f"{__package__}.{MODULES[package]}").READERS
            # Libraries move their classes between modules, so most are listed by their package alone.
            reader = readers.get(f"{package}.{base.__name__}") or readers.get(type_name(base))
            if reader is not None:
                return base, reader
    return object, None


class Walk:
    """One pass over one result."""

    def __init__(self) -> None:
        # Why the first value that could not be read was left out.
        self.gap: str | None = None
        # Called once the whole result is read, so that the next case finds no file still open.
        self.closers: list[Callable[[], Any]] = []
        # The HDF5 file in which references are looked up.
        self.hdf5_file: Any = None
        # The way from the result to the value at hand.
        self.steps: list[int | str] = []
        # Numbers for the values that a cycle may lead back to, by id. Holding a value keeps its id its own.
        self.numbered: dict[int, tuple[int, Any]] = {}
        self.back_references = 0
        # Whether the value at hand is, or is held by, an attribute of an object of an unknown class.
        self.in_attribute = False
        # Whether that object has already given all its data, so that a file in it holds no more.
        self.drained = False

    def read(self, value: Any, step: int | str = "") -> Any:
        """The tree of a value. `step` leads to it from its parent: an index, or text such as `.name`."""
        kind = type(value)
        if kind in SCALARS or (kind is int and -LARGEST_INT < value < LARGEST_INT):
            return value
        if id(value) in self.numbered:
            self.back_references += 1
            return Tagged("same", self.numbered[id(value)][0])
        self.numbered[id(value)] = (len(self.numbered), value)
        back_references = self.back_references
        self.steps.append(step)
        try:
            return self.read_by_type(value)
        except Opaque as why:
            self.note_gap(value, str(why))
        except Refusal:
            raise
        except BaseException as error:
            self.note_gap(value, f"scathe failed to read ({describe(error)})")
        finally:
            self.steps.pop()
            # Only what is part of a cycle keeps its number. Other values are read again wherever they
            # appear, so a shared value and a copy give the same tree.
            if self.back_references == back_references:
                del self.numbered[id(value)]
        return None

    def note_gap(self, value: Any, why: str) -> None:
        """Notes that a value cannot be read, unless an earlier one could not."""
        if self.gap is None:
            steps = self.steps[:MOST_STEPS_SHOWN]
            path = "".join(step if isinstance(step, str) else f"[{step}]" for step in steps)
            self.gap = f"result{path} is a {type_name(type(value))}, which {why}"

    def read_by_type(self, value: Any) -> Any:
        kind: type = type(value)
        if kind is list or kind is tuple:
            return self.items(value)
        if kind is dict:
            return self.pairs(value.items())
        if kind is bytes:
            return {"hex": value.hex()}
        base, reader = known_base_of(kind)
        if reader is None:
            return self.read_unknown(value)
        tree = reader(self, value)
        # The reader of a base with no `__dict__` knows nothing of what a subclass has added.
        is_foreign = package_of(kind) != package_of(base) and base.__name__ != "tzinfo"
        if is_foreign and not base.__dictoffset__:
            return self.with_attributes(value, tree)
        return tree

    def read_unknown(self, value: Any) -> Any:
        """Reads a value whose class has no reader, by the protocols that it supports."""
        kind: type = type(value)
        name = type_name(kind)
        if is_stream(value):
            return self.read_stream(value)
        if callable(getattr(kind, "state_dict", None)):
            with reading():
                state = value.state_dict()
            return Tagged(name, self.read(state, ".state_dict()"))
        if isinstance(value, Mapping):
            with reading():
                pairs = list(value.items())
            return self.with_attributes(value, self.pairs(pairs), drained=True)
        if isinstance(value, Iterator):
            items = self.items(each(value))
            is_library = package_of(kind) in MODULES
            fields = {} if is_library else offered_attributes(value)
            if not fields:
                return items
            return Tagged(name, items, attributes=self.fields(fields, drained=True))
        if isinstance(value, Set):
            return self.with_attributes(value, self.members(each(value)))
        if isinstance(value, Sequence):
            return self.with_attributes(value, self.items(each(value)))
        if has_native_state(kind):
            raise Opaque("keeps its content in native code")
        if getattr(kind, "__iter__", None) is None:
            return self.read_record(value)
        items = self.items(each(value))
        return Tagged(name, items, attributes=self.fields(attributes(value)))

    def read_record(self, value: Any) -> Any:
        name = type_name(type(value))
        found = attributes(value)
        declared = getattr(type(value), "__dataclass_fields__", found)
        # Only a dataclass's own fields can be a validator's answer.
        fields = self.fields({key: item for key, item in found.items() if key in declared})
        others = self.fields({key: item for key, item in found.items() if key not in declared})
        return Tagged(name, fields, attributes=others) if others else Tagged(name, fields)

    def read_stream(self, stream: Any) -> Any:
        if not self.in_attribute:
            return self.read(self.content(stream), ".read()")
        if self.drained or getattr(stream, "closed", False) is True:
            return Tagged("file", None)
        # Its bytes are the damaged file's, not what its owner would decode from them.
        raise Opaque("is still open, so its owner may have more to read")

    def content(self, stream: Any) -> Any:
        """Reads a stream to its end, and has it closed later."""
        if hasattr(stream, "close"):
            self.closers.append(stream.close)
        with reading():
            # A buffer that the function wrote to stands at its end.
            return stream.getvalue() if isinstance(stream, (io.BytesIO, io.StringIO)) else stream.read()

    def items(self, items: Iterable[Any]) -> list[Any]:
        return [item if type(item) in SCALARS else self.read(item, at) for at, item in enumerate(items)]

    def members(self, members: Iterable[Any]) -> list[Any]:
        """The members of a set, in an order that no hash decides."""
        trees = []
        count = len(self.numbered)
        for member in members:
            trees.append(self.read(member, "{member}"))
            # Numbers given out inside one member must not show in the next.
            while len(self.numbered) > count:
                self.numbered.popitem()
        # The text of a tree is only its place in the order. Stored baselines hold sets in this one.
        return sorted(trees, key=lambda tree: str([tree])[1:-1])

    def pairs(self, pairs: Iterable[tuple[Any, Any]], step: str = '["{}"]') -> dict[str, Any]:
        """The tree of a mapping. `step` formats a key as a step of the way to its value."""
        tree: dict[str, Any] = {}
        for key, item in pairs:
            if type(key) is not str or key.startswith(TAG):
                key = self.key(key)
            # Two NaNs are different keys, and a multidict repeats its keys.
            if key in tree:
                key = f"{TAG}{to_json(key)} again at {len(tree)}"
            tree[key] = item if type(item) in SCALARS else self.read(item, step.format(key))
        digits = tree.get("hex")
        if len(tree) == 1 and type(digits) is str and HEX_DIGITS.issuperset(digits):
            return {TAG + '"hex"': digits}  # It would pass for bytes.
        return tree

    def key(self, key: Any) -> str:
        """Any key as text, which is all that JSON allows. A tag tells it from a real string."""
        tree = self.read(key, "{key}")
        return tree if isinstance(tree, str) and not tree.startswith(TAG) else TAG + to_json(tree)

    def fields(self, fields: dict[Any, Any], drained: bool = False) -> dict[str, Any]:
        """The tree of an object's attributes."""
        before = (self.in_attribute, self.drained)
        self.in_attribute = True
        self.drained = drained
        try:
            return self.pairs(fields.items(), ".{}")
        finally:
            self.in_attribute, self.drained = before

    def with_attributes(self, value: Any, tree: Any, drained: bool = False) -> Any:
        """Adds a value's attributes to its tree, if it has any."""
        fields = attributes(value)
        if not fields:
            return tree
        return Tagged(type_name(type(value)), tree, attributes=self.fields(fields, drained))
