"""An upload server on loopback. The URL's first segment picks how it behaves; each request is logged."""

import email.policy
import hashlib
import io
import json
import ssl
import sys
import threading
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from PIL import Image

LARGEST_FILE = 32 * 1024
LARGEST_REQUEST = 64 * 1024
FORMATS = {"png": "PNG", "jpg": "JPEG"}
SEEN: list[str] = []


def opens(name: str, content: bytes, decode: bool) -> bool:
    try:
        image = Image.open(io.BytesIO(content))
        if decode:
            image.load()
    except (OSError, SyntaxError):
        return False
    return len(content) <= LARGEST_FILE and image.format == FORMATS.get(name.rpartition(".")[2])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        mode, _, argument = self.path.partition("?")[0][1:].partition("/")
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
        self.decide(mode, argument, upload["name"], whole, repeated)

    do_PUT = do_POST
    do_GET = do_POST

    def decide(self, mode: str, argument: str, name: str, whole: bool, repeated: bool) -> None:
        if mode in ("strict", "header"):
            self.answer(201 if whole else 415)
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
        elif mode == "away":
            self.answer(307, Location=f"http://127.0.0.1:{argument}/strict")
        elif whole:
            self.answer(201)
        elif mode == "busy":
            self.answer(415 if repeated else 429, **{"Retry-After": "0"})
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

    def answer(self, status: int, text: str = "", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(text.encode())), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if len(sys.argv) > 1:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[1], sys.argv[2])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_address[1], flush=True)
    # It ends with the test, even one that is killed.
    sys.stdin.read()


if __name__ == "__main__":
    main()
