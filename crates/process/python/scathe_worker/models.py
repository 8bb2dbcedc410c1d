"""Makes the functions behind --pydantic out of a model."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any


def adapter(model: Any) -> Any:
    """Returns the `TypeAdapter` of a model, a dataclass, a TypedDict or a type such as `list[Order]`."""
    import pydantic

    if inspect.isroutine(model):
        raise TypeError(f"{model.__name__} is a function and no model; give it to --python")
    return model if isinstance(model, pydantic.TypeAdapter) else pydantic.TypeAdapter(model)


def validator(model: Any) -> Callable[[str], Any]:
    validate = adapter(model).validate_json
    return lambda path: validate(Path(path).read_bytes())


def schema(model: Any) -> Callable[[str], str]:
    text = json.dumps(adapter(model).json_schema())
    return lambda _path: text


ROLES: dict[str, Callable[[Any], Callable[[str], Any]]] = {
    "{pydantic}": validator,
    "{pydantic-schema}": schema,
}
