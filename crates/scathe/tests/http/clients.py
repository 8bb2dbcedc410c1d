"""Clients, sound and careless, for the tests of `audit --http`."""

import io
import json
import re
import shutil
import time
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

MESSAGES = [{"role": "user", "content": "The total?"}]


def copy(url: str) -> bytes:
    file = io.BytesIO()
    shutil.copyfileobj(urlopen(url), file)
    return file.getvalue()


def read(url: str) -> bytes:
    return urlopen(url).read()


def get(url: str) -> bytes:
    import requests

    reply = requests.get(url)
    reply.raise_for_status()
    return reply.content


def resume(url: str, join: Callable[[bytes, HTTPResponse], bytes], if_range: bool = False) -> bytes:
    first = urlopen(url)
    try:
        return first.read()
    except IncompleteRead as cut:
        headers = {"Range": f"bytes={len(cut.partial)}-"}
        if if_range:
            headers["If-Range"] = first.headers["ETag"]
        return join(cut.partial, urlopen(Request(url, headers=headers)))


def append_anything(url: str) -> bytes:
    return resume(url, lambda start, rest: start + rest.read())


def resume_with_care(url: str) -> bytes:
    def join(start: bytes, rest: HTTPResponse) -> bytes:
        if rest.status == 200:
            return rest.read()
        if not rest.headers["Content-Range"].startswith(f"bytes {len(start)}-"):
            return read(url)
        return start + rest.read()

    return resume(url, join, if_range=True)


def if_range_always(url: str, careful_tries: int = 9) -> bytes:
    data, headers = b"", {}
    for tries in range(9):
        reply = urlopen(Request(url, headers=headers))
        if reply.status == 200:
            data = b""
        else:
            first, last, total = map(int, re.findall(r"\d+", reply.headers["Content-Range"]))
            assert (first, last + 1) == (len(data), total)
        try:
            return data + reply.read()
        except IncompleteRead as cut:
            data += cut.partial
        headers = {"Range": f"bytes={len(data)}-"}
        if tries < careful_tries:
            headers["If-Range"] = reply.headers["ETag"]
    raise OSError("too many cuts")


def if_range_once(url: str) -> bytes:
    return if_range_always(url, careful_tries=1)


def start_again(url: str) -> bytes:
    while True:
        try:
            return read(url)
        except (OSError, HTTPException):
            time.sleep(0.01)


def give_up_quietly(url: str) -> bytes:
    for _ in range(3):
        try:
            return read(url)
        except (OSError, HTTPException):
            pass
    return b""


def give_up_late(url: str) -> bytes:
    for _ in range(8):
        try:
            return read(url)
        except OSError:
            pass
    return b""


def unchecked_parts(url: str) -> bytes:
    size = int(urlopen(Request(url, method="HEAD")).headers["Content-Length"])
    ranges = (f"bytes={start}-{start + 16383}" for start in range(0, size, 16384))
    return b"".join(urlopen(Request(url, headers={"Range": part})).read() for part in ranges)


def save_then_check(url: str) -> bytes:
    import requests

    saved = Path("saved")
    if not saved.exists():
        reply = requests.get(url)
        saved.write_bytes(reply.content)
        reply.raise_for_status()
    return saved.read_bytes()


def samples(url: str) -> bytes:
    import av

    with av.open(url) as sound:
        return b"".join(frame.to_ndarray().tobytes() for frame in sound.decode(audio=0))


def look_first(url: str) -> bytes:
    """Throws its first reply away after the head."""
    urlopen(url).close()
    return copy(url)


def first_lines(url: str) -> bytes:
    return urlopen(url).read(1000)


def hang_after_a_cut(url: str) -> bytes:
    try:
        return read(url)
    except IncompleteRead:
        time.sleep(600)
        raise


def decode_each_piece(url: str) -> str:
    reply = urlopen(url)
    return "".join(piece.decode(errors="replace") for piece in iter(lambda: reply.read1(1 << 20), b""))


def parts_or_nothing(url: str) -> bytes:
    """Takes any error for a part that is absent."""
    parts = []
    for name in json.loads(read(f"{url}/parts.json")):
        try:
            parts.append(read(f"{url}/{name}"))
        except OSError:
            pass
    return b"".join(parts)


def parts(url: str) -> bytes:
    return b"".join(read(f"{url}/{name}") for name in json.loads(read(f"{url}/parts.json")))


KEPT: dict[str, HTTPConnection] = {}


def keep_the_connection(url: str) -> bytes:
    """Uses one connection for all cases, and cannot cope if the server closes it between two."""
    address = urlsplit(url)
    connection = KEPT.setdefault(address.netloc, HTTPConnection(address.netloc))
    connection.request("GET", address.path)
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise OSError(reply.status)
    return body


def final_completion(url: str) -> Any:
    from openai import OpenAI

    with OpenAI(base_url=url, api_key="none").chat.completions.stream(model="m", messages=MESSAGES) as stream:
        return stream.get_final_completion().choices[0].message.content


def final_text(url: str) -> str:
    from anthropic import Anthropic

    client = Anthropic(base_url=url, api_key="none")
    with client.messages.stream(model="m", messages=MESSAGES, max_tokens=9) as stream:
        return stream.get_final_text()


def by_the_rules(url: str) -> bytes:
    """Holds the server to RFC 9110, on one connection, with another open beside it."""
    address = urlsplit(url)
    beside = HTTPConnection(address.netloc)
    beside.connect()
    connection = HTTPConnection(address.netloc)
    connection.connect()
    socket = connection.sock

    def ask(method: str = "GET", path: str = address.path, body: Any = None, **headers: str) -> Any:
        connection.request(method, path, body, {key.replace("_", "-"): text for key, text in headers.items()})
        reply = connection.getresponse()
        return reply.status, reply.read(), reply.headers

    status, data, head = ask()
    tag, date, size = head["ETag"], head["Last-Modified"], len(data)
    assert (address.hostname, status, head["Accept-Ranges"]) == ("127.0.0.1", 200, "bytes")
    status, body, head = ask("HEAD")
    assert (status, body, head["Content-Length"], head["ETag"]) == (200, b"", str(size), tag)
    status, body, head = ask(Range="bytes=5-9")
    assert (status, body, head["Content-Range"]) == (206, data[5:10], f"bytes 5-9/{size}")
    assert ask(Range="bytes=-7")[:2] == (206, data[-7:])
    status, _, head = ask(Range=f"bytes={size}-")
    assert (status, head["Content-Range"]) == (416, f"bytes */{size}")
    assert ask(Range="bytes=5-", If_Range=tag)[:2] == (206, data[5:])
    assert ask(Range="bytes=5-", If_Range=date)[:2] == (206, data[5:])
    assert ask(Range="bytes=5-", If_Range='"other"')[:2] == (200, data)
    assert ask(If_None_Match=tag)[:2] == (304, b"")
    assert ask(If_Match='"other"')[0] == 412
    assert ask("POST", f"{address.path}/v1/chat?alt=sse", b"x" * 300_000)[:2] == (200, data)
    assert ask("PUT", body=iter([b"in", b"chunks"]), Expect="100-continue")[:2] == (200, data)

    _, secret, name = address.path.split("/")
    assert len(secret) >= 32
    for path in ["/", f"/{name}", f"/{secret[:-1]}x/{name}", f"{address.path}.sha256"]:
        assert ask(path=path)[0] == 404, path
    assert connection.sock is socket
    beside.request("GET", address.path)
    assert beside.getresponse().read() == data
    return data
