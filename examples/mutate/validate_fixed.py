"""The same validator with its holes closed. It prints one line of JSON that names each violation."""

import json
import sys
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class Item(Strict):
    name: str = Field(min_length=1)
    quantity: int = Field(ge=1)
    price: float


class Order(Strict):
    customer: str = Field(min_length=1)
    priority: Literal["normal", "urgent"]
    items: list[Item] = Field(min_length=1)
    note: str | None = None


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """pydantic's own parser keeps the last of two equal keys, and says nothing."""
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("duplicate key")
    return members


def check(path: str) -> dict[str, Any]:
    try:
        Order.model_validate(json.loads(Path(path).read_bytes(), object_pairs_hook=unique_keys))
    except ValidationError as error:
        found = [{"rule": "order", "code": one["type"], "scope": one["loc"]} for one in error.errors()]
        return {"violations": found}
    except ValueError:
        return {"status": "invalid_structure"}
    return {"status": "accepted"}


if __name__ == "__main__":
    answer = check(sys.argv[1])
    print(json.dumps(answer))
    sys.exit(answer != {"status": "accepted"})
