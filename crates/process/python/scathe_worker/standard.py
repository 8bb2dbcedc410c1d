"""Readers for the standard library's values, and for pydantic's models and lxml's trees."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .errors import Opaque, each, reading
from .objects import attributes, has_native_state
from .tree import Tagged, type_name
from .walk import LARGEST_INT, Walk


def tagged(get: Callable[[Any], Any]) -> Callable[[Walk, Any], Any]:
    """Makes a reader that tags what `get` takes from a value with the value's type."""
    return lambda walk, value: Tagged(type_name(type(value)), walk.read(get(value)))


def builtin(base: type, read: Callable[[Walk, Any], Any]) -> Callable[[Walk, Any], Any]:
    """Reads a built-in type or a subclass of it."""

    def read_subclass(walk: Walk, value: Any) -> Any:
        kind: type = type(value)
        if has_native_state(kind, base):
            raise Opaque("keeps part of its content in native code")
        return read(walk, value)

    return read_subclass


def integer(walk: Walk, value: Any) -> Any:
    number = int.__add__(value, 0)
    return number if -LARGEST_INT < number < LARGEST_INT else Tagged("builtins.int", hex(number))


def record(walk: Walk, value: Any) -> Any:
    items = walk.items(tuple.__iter__(value))
    if not hasattr(value, "_fields"):
        return items
    return Tagged(type_name(type(value)), items, fields=walk.items(value._fields))


def dictionary(walk: Walk, value: Any) -> Any:
    with reading():  # A subclass may load its values only now.
        pairs = list(value.items())
    return walk.pairs(pairs)


def member(walk: Walk, value: Any) -> Any:
    return Tagged(type_name(type(value)), walk.read(value.value, ".value"), name=value.name)


def exception(walk: Walk, value: Any) -> Any:
    kind: type = type(value)
    base = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    if has_native_state(kind, base):
        raise Opaque("keeps part of its content in native code")
    fields = {"filename": getattr(value, "filename", None), **attributes(value)}
    return Tagged(type_name(kind), walk.items(value.args), attributes=walk.fields(fields))


def moment(walk: Walk, value: Any) -> Any:
    zone = walk.read(value.tzinfo, ".tzinfo")
    return Tagged(type_name(type(value)), value.isoformat(), zone=zone, fold=value.fold)


def zone(walk: Walk, value: Any) -> Any:
    # zoneinfo, pytz and dateutil each keep the name elsewhere. The offset is in the text of the moment.
    names = [getattr(value, name, None) for name in ("key", "zone", "_filename")]
    name = next((name for name in names if isinstance(name, str)), None)
    if name is not None:
        return Tagged(type_name(type(value)), name)
    return Tagged(type_name(type(value)), value.tzname(None), offset=walk.read(value.utcoffset(None)))


def function(walk: Walk, value: Any) -> Any:
    """A plain function in a result is data, by its name. A method or a closure may hide more."""
    owner = getattr(value, "__self__", None)
    is_bound = owner is not None and not isinstance(owner, (type, type(sys)))
    if is_bound or "<" in value.__qualname__ or len(walk.steps) == 1:
        raise Opaque("gives its data only when it is called")
    return Tagged("function", f"{value.__module__}.{value.__qualname__}")


def endless(walk: Walk, value: Any) -> Any:
    raise Opaque("may never end")


def element(walk: Walk, value: Any) -> Any:
    # The tag of a comment is a function, and lxml keeps the target of an instruction apart.
    tag = value.tag.__name__ if callable(value.tag) else str(value.tag)
    parts = [tag, getattr(value, "target", None), dict(value.attrib), value.text, list(value), value.tail]
    return Tagged("element", walk.items(parts))


def model(walk: Walk, value: Any) -> Any:
    """Goes by the fields, since `model_dump` leaves out those that are excluded or secret."""
    fields = dict(vars(value))
    fields.update(getattr(value, "__pydantic_extra__", None) or {})
    with reading():
        for name in getattr(type(value), "model_computed_fields", ()):
            fields[name] = getattr(value, name)
    private = {name: getattr(value, name, None) for name in value.__private_attributes__}
    return Tagged(type_name(type(value)), walk.fields(fields), private=walk.fields(private))


def cursor(walk: Walk, value: Any) -> Any:
    names = [column[0] for column in value.description or []]
    return Tagged("sqlite3.Cursor", walk.items(each(value)), columns=names)


def settings(walk: Walk, value: Any) -> Any:
    with reading():
        sections = {name: dict(section) for name, section in value.items()}
    return walk.read(sections)


READERS: dict[str, Callable[[Walk, Any], Any]] = {
    "array.array": lambda walk, value: Tagged("array.array", value.tolist(), type=value.typecode),
    "builtins.BaseException": exception,
    "builtins.builtin_function_or_method": function,
    "builtins.bytearray": builtin(bytearray, lambda walk, value: {"hex": bytearray.hex(value)}),
    "builtins.bytes": builtin(bytes, lambda walk, value: {"hex": bytes.hex(value)}),
    "builtins.complex": tagged(lambda value: [value.real, value.imag]),
    "builtins.dict": builtin(dict, dictionary),
    "builtins.dict_items": lambda walk, value: walk.items(value),
    "builtins.dict_keys": lambda walk, value: walk.items(value),
    "builtins.dict_values": lambda walk, value: walk.items(value),
    "builtins.ellipsis": tagged(lambda value: None),
    "builtins.float": builtin(float, lambda walk, value: float.__float__(value)),
    "builtins.frozenset": builtin(frozenset, lambda walk, value: walk.members(each(value))),
    "builtins.function": function,
    "builtins.int": builtin(int, integer),
    "builtins.list": builtin(list, lambda walk, value: walk.items(each(value))),
    "builtins.memoryview": lambda walk, value: {"hex": value.hex()},
    "builtins.set": builtin(set, lambda walk, value: walk.members(each(value))),
    "builtins.slice": tagged(lambda value: [value.start, value.stop, value.step]),
    "builtins.str": builtin(str, lambda walk, value: str.__str__(value)),
    "builtins.tuple": builtin(tuple, record),
    "builtins.type": lambda walk, value: Tagged("class", type_name(value)),
    "collections.OrderedDict": lambda walk, value: walk.with_attributes(value, dictionary(walk, value)),
    "collections.defaultdict": dictionary,
    "configparser.RawConfigParser": settings,
    "configparser.SectionProxy": dictionary,
    "csv.DictReader": lambda walk, value: walk.items(each(value)),
    "datetime.date": tagged(lambda value: value.isoformat()),
    "datetime.datetime": moment,
    "datetime.time": moment,
    "datetime.timedelta": tagged(lambda value: [value.days, value.seconds, value.microseconds]),
    "datetime.tzinfo": zone,
    "decimal.Decimal": tagged(str),
    "enum.Enum": member,
    "fractions.Fraction": tagged(lambda value: [value.numerator, value.denominator]),
    "itertools.count": endless,
    "itertools.cycle": endless,
    "itertools.repeat": endless,
    "lxml._Element": element,
    "lxml._ElementTree": tagged(lambda value: sys.modules["lxml.etree"].tostring(value, encoding="unicode")),
    "pathlib.PurePath": tagged(str),
    "pydantic.BaseModel": model,
    "pydantic_core.MultiHostUrl": tagged(str),
    "pydantic_core.Url": tagged(str),
    "re.Pattern": tagged(lambda value: [value.pattern, value.flags]),
    "sqlite3.Cursor": cursor,
    "sqlite3.Row": lambda walk, value: Tagged("sqlite3.Row", walk.items(value), columns=value.keys()),
    "uuid.UUID": tagged(str),
    "xml.etree.ElementTree.Element": element,
}
