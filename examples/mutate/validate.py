"""An ordinary pydantic validator. It exits 0 to accept and 1 to reject."""

import sys
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError


class Item(BaseModel):
    name: str
    quantity: int = Field(ge=1)
    price: float


class Order(BaseModel):
    customer: str
    priority: Literal["normal", "urgent"]
    items: list[Item] = Field(min_length=1)
    note: str | None = None


def check(path: str) -> None:
    Order.model_validate_json(Path(path).read_bytes())


if __name__ == "__main__":
    try:
        check(sys.argv[1])
    except ValidationError as error:
        sys.exit(str(error))
