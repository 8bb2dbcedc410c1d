"""A server that counts an upload's bytes itself, well or carelessly. It also takes uploads as tus does."""

import base64
from collections.abc import Iterator

from server import Handler, serve

LIMIT = 8 * 1024
TOKENS: list[str] = []
STORE: list[bytes] = []


class Counting(Handler):
    def pieces(self) -> Iterator[bytes]:
        """The body, in the pieces in which it arrives."""
        if "Content-Length" not in self.headers:
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
            return
        left = int(self.headers["Content-Length"])
        while left and (piece := self.rfile.read1(1 << 20)):
            left -= len(piece)
            yield piece

    def do_POST(self) -> None:
        if self.path == "/tus/files/":
            self.create()
            return
        counts = [0]
        for piece in self.pieces():
            counts.append(counts[-1] + len(piece))
        size = counts[-1]
        if self.path == "/header":
            size = int(self.headers.get("Content-Length", 0))
        elif self.path == "/stops" and LIMIT in counts and "Content-Length" in self.headers:
            size = LIMIT
        self.answer(201 if size <= LIMIT else 413)

    def create(self) -> None:
        name = base64.b64decode(self.headers["Upload-Metadata"].split()[1]).decode()
        if self.headers["X-Token"] != TOKENS[-1]:
            self.answer(401)
        elif name != "é.png":
            self.answer(415)
        else:
            STORE.append(b"")
            self.answer(201, Location=str(len(STORE) - 1))

    def do_PATCH(self) -> None:
        STORE[int(self.path.removeprefix("/tus/files/"))] = b"".join(self.pieces())
        self.answer(204)

    def do_GET(self) -> None:
        if self.path == "/token":
            TOKENS.append(f"t{len(TOKENS)}")
            self.answer(200, TOKENS[-1])
        elif self.path.startswith("/tus/files/"):
            self.answer(200, STORE[int(self.path.removeprefix("/tus/files/"))])
        else:
            self.answer(403)


if __name__ == "__main__":
    serve(Counting, [])
