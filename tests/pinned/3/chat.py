"""A client of OpenAI's Chat Completions with no SDK, as it is often written and as it should be."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.request import Request, urlopen

QUESTION = {"model": "made-up", "stream": True, "messages": [{"role": "user", "content": "The total?"}]}


def choices(url: str) -> Iterator[Any]:
    request = Request(f"{url}/chat/completions", json.dumps(QUESTION).encode())
    with urlopen(request) as reply:
        for line in reply:
            if line.startswith(b"data: {"):
                yield from json.loads(line.removeprefix(b"data: "))["choices"]


def ask(url: str) -> str:
    """Returns whatever arrived."""
    return "".join(choice["delta"].get("content") or "" for choice in choices(url))


def ask_and_check(url: str) -> str:
    """Returns the answer only if the stream says that it is whole."""
    seen = list(choices(url))
    if not any(choice["finish_reason"] for choice in seen):
        raise ConnectionError("the stream ended early")
    return "".join(choice["delta"].get("content") or "" for choice in seen)
