"""What can be learned about an object of an unknown class."""

from __future__ import annotations

import functools
import io
import struct
from types import MemberDescriptorType
from typing import Any

POINTER = struct.calcsize("P")
MANAGED_DICT = 1 << 4  # Py_TPFLAGS_MANAGED_DICT: the dict is kept outside the object's own size


@functools.lru_cache(maxsize=1024)
def slots(kind: type) -> list[Any]:
    """The descriptors of the slots of a class and its bases."""
    owners = [owner for owner in reversed(kind.__mro__) if "__slots__" in vars(owner)]
    members = [member for owner in owners for member in vars(owner).values()]
    return [member for member in members if isinstance(member, MemberDescriptorType)]


def attributes(value: Any) -> dict[Any, Any]:
    """All that is in `__slots__` and `__dict__`, past any `__getattr__`."""
    kind: type = type(value)
    found = {}
    for slot in slots(kind):
        try:
            found[slot.__name__] = slot.__get__(value)
        except AttributeError:  # never set
            continue
    if kind.__dictoffset__:
        found.update(object.__getattribute__(value, "__dict__"))
    return found


def offered_attributes(value: Any) -> dict[Any, Any]:
    """The public attributes, and those that a property gives out. An iterator's others hold its raw input."""
    offered = set()
    for kind in type(value).__mro__:
        for name, member in vars(kind).items():
            if isinstance(member, (property, functools.cached_property)):
                getter = member.fget if isinstance(member, property) else member.func
                offered |= {f"_{name}", *getattr(getattr(getter, "__code__", None), "co_names", ())}
    found = attributes(value).items()
    return {name: item for name, item in found if name in offered or not str(name).startswith("_")}


def native_size(kind: type) -> int:
    """The bytes of an instance that no attribute accounts for."""
    pointers = len(slots(kind))
    pointers += kind.__dictoffset__ != 0 and not kind.__flags__ & MANAGED_DICT
    pointers += kind.__weakrefoffset__ > 0
    return kind.__basicsize__ - pointers * POINTER


def has_native_state(kind: type, base: type = object) -> bool:
    """Whether instances hold more than `base` and their attributes. pickle goes by the same sizes."""
    return native_size(kind) > native_size(base) or kind.__itemsize__ > base.__itemsize__


def is_stream(value: Any) -> bool:
    """Whether `read()` gives its content. ZipFile, whose `read` wants a name, is no stream."""
    if isinstance(value, io.IOBase):
        return True
    # A temporary file forwards `read` through `__getattr__`.
    owner = value if hasattr(type(value), "__enter__") else type(value)
    read = getattr(owner, "read", None)
    if not callable(read) or not hasattr(owner, "close"):
        return False
    code = getattr(read, "__code__", None)
    return code is None or code.co_argcount - len(read.__defaults__ or ()) <= 1
