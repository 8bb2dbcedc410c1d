"""Confirms a fault without scathe: damages a copy itself, and calls the reader on it in a fresh process.

As a program, it prints what one function of readers.py gives for one file.
"""

import hashlib
import importlib
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

NODE = """
const result = await (await import("./readers.mjs"))[process.argv[1]](process.argv[2]);
const text = JSON.stringify(result, (_, value) => (typeof value === "bigint" ? String(value) : value));
console.log(JSON.stringify([result.length, (await import("node:crypto")).hash("sha256", text)]));
"""


def damage(content: bytes, spec: str) -> bytes:
    kind, _, settings = spec.partition(":")
    value = {key: int(number) for key, number in (pair.split("=") for pair in settings.split(","))}
    damaged = bytearray(content)
    if kind == "bit":
        damaged[value["at"]] ^= 1 << value["bit"]
    elif kind == "truncate":
        del damaged[value["keep"] :]
    elif kind == "zero-tail":
        damaged[-value["bytes"] :] = bytes(value["bytes"])
    elif kind == "swap":
        one, other = (slice(value[key], value[key] + value["bytes"]) for key in ("at", "with"))
        damaged[one], damaged[other] = content[other], content[one]
    else:
        raise ValueError(f"{kind} cannot be made without scathe yet")
    return bytes(damaged)


def observe(folder: Path, function: str, is_node: bool, file: str, spec: str) -> str:
    """What the reader does with the damaged file, beside what it does with the clean one."""
    program = ["node", "--input-type=module", "-e", NODE] if is_node else [sys.executable, __file__]

    def read(path: Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([*program, function, path], cwd=folder, capture_output=True, text=True)

    size, digest = json.loads(read(folder / file).stdout)
    with tempfile.TemporaryDirectory() as temporary:
        copy = Path(temporary) / file
        copy.write_bytes(damage((folder / file).read_bytes(), spec))
        ran = read(copy)
    if ran.returncode < 0:
        return signal.Signals(-ran.returncode).name
    if ran.returncode > 0:
        return "panic" if "PanicException" in ran.stderr else "NOT CONFIRMED: refused"
    damaged_size, damaged_digest = json.loads(ran.stdout)
    if damaged_size != size:
        return f"length {damaged_size:,}, not {size:,}"
    return "other values" if damaged_digest != digest else "NOT CONFIRMED: the same values"


def plain(result: Any) -> Any:
    """The result as lists, tuples and bytes, whose `repr` leaves nothing out."""
    if isinstance(result, dict):
        return [item for value in result.values() for item in plain(value)]
    if isinstance(result, tuple):
        return plain(result[0])
    for method in ("to_pylist", "rows", "to_numpy", "tolist", "tobytes"):
        if hasattr(result, method):
            return plain(getattr(result, method)())
    return result


if __name__ == "__main__":
    sys.path.insert(0, "")
    values = plain(getattr(importlib.import_module("readers"), sys.argv[1])(sys.argv[2]))
    print(json.dumps([len(values), hashlib.sha256(repr(values).encode()).hexdigest()]))
