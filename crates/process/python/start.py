"""Starts the warm worker behind --python, whose modules arrive as arguments and exist in no folder.

python -c THIS_TEXT FOLDER MODULE FUNCTION ROLE TAKES [NAME SOURCE]...
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

PACKAGE = "scathe_worker"


class Importer:
    """Compiles a module only when it is imported, so a worker pays for no library that it never meets."""

    def __init__(self, names: list[str], sources: list[str]) -> None:
        self.sources = {f"{PACKAGE}.{name}": sources[index] for index, name in enumerate(names)}
        self.sources[PACKAGE] = ""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=name == PACKAGE)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources[module.__name__], f"<{module.__name__}>", "exec"), vars(module))


if __name__ == "__main__":
    sys.meta_path.insert(0, Importer(sys.argv[6::2], sys.argv[7::2]))
    from scathe_worker.protocol import serve

    serve(*sys.argv[1:6])
