"""A site with a login, that stores uploads and gives them back. Its argument is its flaw, if any."""

import base64
import json
import re
import sys
from typing import Any
from urllib.parse import parse_qs

from server import Handler, opens, serve

FLAW = sys.argv[1] if len(sys.argv) > 1 else ""
FILES: list[dict[str, Any]] = []


def stored_name(name: str) -> str:
    if FLAW == "escapes" and ".." in name:
        return name
    clean = re.sub(r"[^\w.-]", "_", re.split(r"[/\\]", name)[-1]).strip(".")[-60:]
    return clean.encode().decode("latin-1") if FLAW == "garbles" else clean


def store(name: str, content: bytes) -> int:
    is_sound = opens(name, content, decode=True) if name.endswith(".png") else name != ".."
    login = b'<html><input type="password"></html>'
    kept = {"changes": content[:-1], "empties": b"", "asks-login": login}.get(FLAW, content)
    FILES.append({"name": stored_name(name), "content": kept, "is_sound": is_sound, "polls": 0})
    return len(FILES) - 1


class Site(Handler):
    def do_POST(self) -> None:
        _, route, *rest = self.path.partition("?")[0].split("/")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if route == "login":
            self.log_in(parse_qs(body.decode()))
        elif route == "bucket":
            self.take_signed(int(rest[0]), body)
        elif "session=hunter2session" not in self.headers.get("Cookie", ""):
            self.answer(302, Location="/login")
        elif self.command != "GET" and self.headers["X-CSRF"] != "hunter2cookie":
            self.answer(403)
        else:
            getattr(self, route)(*map(int, rest), body=body)

    do_PUT = do_POST
    do_GET = do_POST

    def log_in(self, form: dict[str, list[str]]) -> None:
        if self.command == "GET":
            self.answer(
                200,
                '<input name="token" value="hunter2token">',
                **{"Set-Cookie": "csrf=hunter2cookie; Path=/"},
            )
        elif form == {"token": ["hunter2token"], "user": ["hunter2user"], "password": ["hunter2 pass&"]}:
            self.answer(302, Location="/", **{"Set-Cookie": "session=hunter2session; HttpOnly"})
        else:
            self.answer(403)

    def take_signed(self, number: int, body: bytes) -> None:
        upload, content = self.parse(body)
        if "hunter2signature" not in self.path + str(upload["form"]):
            self.answer(403)
            return
        FILES[number] = FILES[store(FILES[number]["name"], content)]
        self.answer(204)

    def encoded(self, body: bytes) -> None:
        sent = json.loads(body)
        content = base64.b64decode(sent["data"], validate=True)
        assert sent["size"] == len(content)
        number = store(sent["name"], content)
        echo = f"{self.headers['Cookie']} {self.headers['X-Key']}"
        self.answer(201 if FILES[number]["is_sound"] else 422, json.dumps({"id": number, "echo": echo}))

    def signed(self, body: bytes) -> None:
        number = store(json.loads(body)["name"], b"")
        url = f"http://{FLAW or self.headers['Host']}/bucket/{number}"
        fields = {"signature": "hunter2signature"}
        self.answer(
            200, json.dumps({"id": number, "put": f"{url}?s=hunter2signature", "post": url, "fields": fields})
        )

    def done(self, number: int, body: bytes) -> None:
        self.answer(202, Location=f"/jobs/{number}")

    def jobs(self, number: int, body: bytes) -> None:
        file = FILES[number]
        file["polls"] += 1
        state = "ready" if file["is_sound"] else "failed"
        self.answer(200, "pending" if file["polls"] < 2 else state)

    def names(self, number: int, body: bytes) -> None:
        self.answer(200, json.dumps({"name": FILES[number]["name"]}))

    def files(self, number: int, body: bytes) -> None:
        shown = "inline" if FLAW == "serves" else "attachment"
        self.answer(
            200, FILES[number]["content"], **{"Content-Type": "text/html", "Content-Disposition": shown}
        )


if __name__ == "__main__":
    serve(Site, [])
