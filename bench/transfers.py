"""Audits widely used clients with `--http`, confirms each finding without scathe, and prints a table."""

import argparse
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

from survey.faulty_server import serving

REPOSITORY = Path(__file__).resolve().parent.parent
STREAMS = REPOSITORY / "examples/streams"
CHAT = STREAMS / "openai-chat.sse"
WHEEL = "demo-1.0-py3-none-any.whl"
#: No telemetry, and no long pauses.
SETTINGS = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_fetch_retry_mintimeout": "10",
    "npm_config_update_notifier": "false",
}
FETCH = """fetch(process.argv[1]).then(async reply => {
  if (!reply.ok) throw reply.status;
  require("fs").writeFileSync(process.argv[2], Buffer.from(await reply.arrayBuffer()));
})"""
UV = "HOME=$PWD uv pip install -q --no-index --no-cache --target site {} && cat site/demo/data.txt > {out}"
NPM = "npm pack --silent --cache cache --registry {} {} > /dev/null && cat demo-1.0.0.tgz > {out}"
PIP = f"pip download -q --no-index --no-deps --no-cache-dir {{}} && cat {WHEEL} > {{out}}"

# A client is a command, or a function as `--python` takes it.
Client = list[str] | str
FUNCTIONS = REPOSITORY / "bench/survey/clients.py"
DOWNLOADERS = (
    "urlretrieve urllib3 requests httpx aiohttp gdown pooch huggingface_hub pandas polars fsspec smart_open"
)
CLIENTS: dict[str, tuple[str | Path, Client]] = {
    "curl": ("rows.csv", ["curl", "-fsS", "--compressed", "-o", "{out}", "{}"]),
    "wget": ("rows.csv", ["wget", "-q", "--waitretry=0", "-O", "{out}", "{}"]),
    "fetch": ("rows.csv", ["node", "-e", FETCH, "{}", "{out}"]),
    **{name: ("rows.csv", f"{FUNCTIONS}:{name}") for name in DOWNLOADERS.split()},
    "zarr": ("grid.zarr", f"{FUNCTIONS}:zarr"),
    "uv": (WHEEL, ["sh", "-c", UV]),
    "pip": (WHEEL, ["sh", "-c", PIP]),
    "npm": ("demo.tgz", ["sh", "-c", NPM]),
    "openai_chat": (CHAT, f"{STREAMS}/sdks.py:openai_chat"),
    "openai_responses": (STREAMS / "openai-responses.sse", f"{STREAMS}/sdks.py:openai_responses"),
    "anthropic": (STREAMS / "anthropic.sse", f"{STREAMS}/sdks.py:anthropic"),
    "gemini": (STREAMS / "gemini.sse", f"{STREAMS}/sdks.py:gemini"),
    "ollama": (STREAMS / "ollama.jsonl", f"{STREAMS}/sdks.py:ollama"),
    **{
        name: (CHAT, f"{FUNCTIONS}:{name}")
        for name in ["langchain", "pydantic_ai", "openai_agents", "llama_index", "litellm"]
    },
}
CALL = """import runpy, sys
module, name = sys.argv[1].rsplit(":", 1)
open("output", "w").write(repr(runpy.run_path(module)[name](sys.argv[2])))"""


def write_subjects(folder: Path) -> None:
    draw = random.Random(0)
    rows = "id,amount\n" + "".join(f"{number},{draw.randrange(10**6)}\n" for number in range(6000))
    (folder / "rows.csv").write_text(rows)
    with zipfile.ZipFile(folder / WHEEL, "w") as wheel:
        wheel.writestr("demo/data.txt", rows)
        wheel.writestr("demo-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n")
        wheel.writestr(
            "demo-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr("demo-1.0.dist-info/RECORD", "")
    (folder / "package.json").write_text('{"name": "demo", "version": "1.0.0"}')
    with tarfile.open(folder / "demo.tgz", "w:gz") as package:
        for name in ("package.json", "rows.csv"):
            package.add(folder / name, f"package/{name}")
    grid = import_module("numpy").random.default_rng(0).random((40, 40))
    import_module("zarr").create_array(folder / "grid.zarr", data=grid, chunks=(20, 20))


def run_alone(client: Client, subject: Path, file: Path, damage: str) -> bytes | None:
    """Returns the client's output against the plain server with this fault, or None if it fails."""
    with tempfile.TemporaryDirectory() as folder, serving(subject, file, damage) as url:
        if isinstance(client, str):
            command = [sys.executable, "-c", CALL, client, url]
        else:
            command = [word.replace("{out}", "output").replace("{}", url) for word in client]
        ran = subprocess.run(command, cwd=folder, capture_output=True)
        # As in the audit, a client that fails at the cut runs again.
        if ran.returncode != 0 and damage.startswith("bad-resume"):
            ran = subprocess.run(command, cwd=folder, capture_output=True)
        return (Path(folder) / "output").read_bytes() if ran.returncode == 0 else None


def audit(scathe: Path, name: str, out: Path, cases: int) -> str:
    """Returns the client's row of the table."""
    subject, client = out / CLIENTS[name][0], CLIENTS[name][1]
    clean = run_alone(client, subject, Path(), "")
    reader = ["--python", client] if isinstance(client, str) else ["--", *client]
    if not (out / name).exists():
        command = [scathe, "audit", subject, "--http", "--cases", str(cases), "--out", out / name, *reader]
        subprocess.run([str(word) for word in command], cwd=out, stdout=subprocess.DEVNULL)

    def report(form: str) -> str:
        return subprocess.check_output([scathe, "report", out / name, "--format", form], text=True)

    rows: list[Any] = [json.loads(line) for line in report("jsonl").splitlines()]
    wrong = [row for row in rows if row["outcome"] == "silent_error"]
    causes = []
    for cause, row in {row["cause"]: row for row in reversed(wrong)}.items():
        output = run_alone(client, subject, subject / (row.get("file") or ""), row["spec"])
        is_confirmed = clean is not None and output not in (None, clean)
        causes.append(cause if is_confirmed else f"{cause} (not confirmed)")
    met = sum(row["outcome"] != "not_fired" for row in rows)
    verdict = json.loads(report("json"))["verdict"]
    return f"| {name} | {verdict} | {len(wrong)} of {met} | {', '.join(sorted(causes))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", help=f"some of {', '.join(CLIENTS)} (default: all)")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the files and the evidence")
    parser.add_argument("--scathe", type=Path, default=REPOSITORY / "target/release/scathe")
    parser.add_argument("--cases", type=int, default=60)
    options = parser.parse_args()
    os.environ.update(SETTINGS)
    out = options.out.resolve()
    if not out.exists():
        out.mkdir()
        write_subjects(out)
    print("| client | verdict | silent | causes |\n|---|---|---|---|")
    for name in options.clients or CLIENTS:
        try:
            print(audit(options.scathe.resolve(), name, out, options.cases), flush=True)
        except subprocess.CalledProcessError:
            print(f"| {name} | not measured | | |", flush=True)


if __name__ == "__main__":
    main()
