"""The form that a result is read into: JSON values, and bytes for what is too large to spell out.

What JSON has no word for is a dict whose first key is a tag: {"py:decimal.Decimal": "1.50"}.
"""

from __future__ import annotations

import json
from typing import Any

TAG = "py:"
# An array with more cells is kept as bytes, since its text would take many times the time and memory.
MOST_CELLS_AS_TEXT = 65_536

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=bytes.hex).encode


class Tagged(dict):  # type: ignore[type-arg]  # Python 3.8 cannot subscript dict
    """A name, the content, and details such as a shape or attributes."""

    def __init__(self, name: str, content: Any, /, **details: Any) -> None:
        super().__init__({TAG + name: content}, **details)
        self.name = name
        self.content = content


def type_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0].lstrip("_")


def rows_of(columns: list[list[Any]]) -> list[list[Any]]:
    """Turns columns into rows. If damage has left some columns shorter, the last rows are shorter too."""
    length = max(map(len, columns), default=0)
    return [[column[row] for column in columns if row < len(column)] for row in range(length)]
