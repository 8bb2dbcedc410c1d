"""An upload server on loopback. The URL's first segment picks how it behaves; each request is logged."""

import email.policy
import gzip
import hashlib
import io
import json
import ssl
import sys
import threading
import time
from email.parser import BytesParser
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from PIL import Image

LARGEST_FILE = 32 * 1024
LARGEST_REQUEST = 64 * 1024
FORMATS = {"png": "PNG", "jpg": "JPEG"}
SEEN: list[str] = []
NAMES: set[str] = set()


def opens(name: str, content: bytes, decode: bool) -> bool:
    try:
        image = Image.open(io.BytesIO(content))
        if decode:
            image.load()
    except (OSError, SyntaxError):
        return False
    return len(content) <= LARGEST_FILE and image.format == FORMATS.get(name.rpartition(".")[2])


def decodes(content: bytes) -> bool:
    """Whether it is a picture in any format."""
    try:
        Image.open(io.BytesIO(content)).load()
    except (OSError, SyntaxError):
        return False
    return len(content) <= LARGEST_FILE


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        mode, _, argument = self.path.partition("?")[0][1:].partition("/")
        if "Content-Length" not in self.headers:
            self.answer(411)
            return
        length = int(self.headers["Content-Length"])
        if length > LARGEST_REQUEST:
            # As nginx does: answer without reading the body.
            self.answer(413)
            return
        upload, content = self.parse(self.rfile.read(length))
        with open("requests.jsonl", "a") as log:
            print(json.dumps(upload), file=log)
        repeated = upload["sha256"] in SEEN
        SEEN.append(upload["sha256"])
        whole = opens(upload["name"], content, decode=mode != "header")
        if mode == "declared":
            whole = upload["mime"] == "image/png" and opens("a.png", content, decode=True)
        elif mode == "trusting" and upload["mime"] != "image/png":
            whole = upload["name"].endswith(".png")
        elif mode == "decodable":
            whole = upload["name"].endswith(".png") and decodes(content)
        elif mode == "pattern":
            ending = upload["name"].rpartition(".")[2]
            whole = "png" in ending and upload["mime"] == "image/png" and opens("a.png", content, decode=True)
        elif mode == "substring":
            _, dot, ending = upload["name"].rpartition(".")
            is_allowed = dot + ending in ".png" and upload["mime"] == "image/png"
            whole = is_allowed and opens("a.png", content, decode=True)
        elif mode == "denylist":
            is_allowed = upload["mime"] == "image/png" and not upload["name"].endswith((".php", ".exe"))
            whole = is_allowed and opens("a.png", content, decode=True)
        elif mode == "ends":
            whole = opens(upload["name"], content, decode=False) and content[-8:-4] == b"IEND"
        elif mode == "unique" and upload["name"] in NAMES:
            self.answer(int(argument))
            return
        NAMES.add(upload["name"])
        self.decide(mode, argument, upload["name"], whole, repeated)

    do_PUT = do_POST
    do_GET = do_POST

    def decide(self, mode: str, argument: str, name: str, whole: bool, repeated: bool) -> None:
        if mode in ("strict", "header", "declared", "trusting", "decodable", "unique"):
            self.answer(201 if whole else 415)
        elif mode in ("pattern", "substring", "denylist", "ends"):
            self.answer(201 if whole else 415)
        elif mode == "page" and whole and argument:
            self.answer(302, Location=f"/{argument}")
        elif mode == "page":
            words = "<p>Saved</p>" if whole else '<ul class="errorlist"><li>It&#x27;s no picture</li></ul>'
            self.answer(200, f"<!DOCTYPE html><head><title>Upload</title></head><nav>Home</nav>{words}")
        elif mode == "echo":
            self.answer(201, json.dumps({"id": len(SEEN), "name": name, "key": SEEN[-1]}))
        elif mode == "extension":
            self.answer(201 if name.rpartition(".")[2] in FORMATS else 415)
        elif mode == "always":
            self.answer(int(argument))
        elif mode == "once":
            self.answer(409 if repeated else 201 if whole else 415)
        elif mode == "quota":
            self.answer(201 if len(SEEN) == 1 else 403)
        elif mode == "soft":
            self.answer(200, json.dumps({"ok": whole}))
        elif mode == "login":
            known = self.headers["Authorization"] in ("Bearer hunter2token", "Basic bWU6aHVudGVyMnBhc3M=")
            self.answer(401 if not known else 201 if whole else 415, f"{self.path} {self.headers}")
        elif mode == "session":
            reply = json.dumps({"ok": whole, "session": "hunter2session"})
            self.answer(303, reply, Location="/files/7?signature=hunter2signature")
        elif mode == "away":
            self.answer(307, Location=f"http://127.0.0.1:{argument}/strict")
        elif mode == "redirect":
            self.answer(302, Location="/files/7" if whole else f"/{argument}?next=/files/")
        elif mode == "packed":
            body = gzip.compress(("stored" if whole else "refusé").encode(argument))
            self.answer(
                200,
                body,
                **{"Content-Encoding": "gzip", "Content-Type": f"application/json; charset={argument}"},
            )
        elif whole:
            self.answer(201)
        elif mode == "busy":
            self.answer(415 if repeated else 429, **{"Retry-After": "0"})
        elif mode == "throttle":
            status, _, wait = argument.partition("/")
            after = {"now": "0", "date": formatdate(time.time() - 1, usegmt=True), "long": "3600"}[wait]
            self.answer(415 if repeated else int(status), **{"Retry-After": after})
        elif argument == "silence":
            threading.Event().wait()
        elif argument != "hangup":
            self.answer(int(argument))

    def parse(self, body: bytes) -> tuple[dict[str, Any], bytes]:
        upload: dict[str, Any] = {"method": self.command, "path": self.path, "form": {}}
        if self.headers.get_content_type() != "multipart/form-data":
            upload.update(name=self.headers.get_filename(), mime=self.headers.get_content_type())
            return upload | {"sha256": hashlib.sha256(body).hexdigest()}, body
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        content = b""
        for part in BytesParser(policy=email.policy.HTTP).parsebytes(head + body).iter_parts():
            field, payload = (
                part.get_param("name", header="content-disposition"),
                part.get_payload(decode=True),
            )
            assert isinstance(payload, bytes)
            if part.get_filename() is None:
                upload["form"][field] = payload.decode()
                continue
            # The mail parser would tidy the name, so it is cut from the bytes.
            name = body.partition(b'; filename="')[2].partition(b'"\r\n')[0].decode()
            upload.update(field=field, name=name, mime=part.get_content_type())
            content = payload
        return upload | {"sha256": hashlib.sha256(content).hexdigest()}, content

    def answer(self, status: int, text: str | bytes = "", **headers: str) -> None:
        body = text.encode() if isinstance(text, str) else text
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(handler: type[Handler], certificate: list[str]) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate[0], certificate[1])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_address[1], flush=True)
    # It ends with the test, even one that is killed.
    sys.stdin.read()


if __name__ == "__main__":
    serve(Handler, sys.argv[1:])
