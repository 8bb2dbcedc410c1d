"""What the commands wrote, as objects that a test can assert on."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ._command import run


class Evidence:
    """A sealed folder. It is true if the command exited 0, and its text is the summary."""

    def __init__(self, folder: Path, exit_code: int) -> None:
        self.folder = folder
        self.exit_code = exit_code
        self.summary: dict[str, Any] = json.loads(self.report("json"))
        self.plan_sha256: str = self.summary["plan_sha256"]
        self.cases: int = self.summary["cases"]

    @property
    def passed(self) -> bool:
        """Whether nothing was found, and the result is conclusive."""
        return self.exit_code == 0

    def assert_passed(self) -> None:
        """Raises AssertionError, with the summary and the evidence's folder, unless `passed`."""
        __tracebackhide__ = True  # pytest then points at the caller's line.
        if not self.passed:
            raise AssertionError(f"scathe did not pass; the evidence is in {self.folder}\n\n{self}")

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of `scathe report --format jsonl`."""
        return [json.loads(line) for line in self.report("jsonl").split("\n") if line]

    def report(self, format: str = "text") -> str:
        return run(["report", self.folder, "--format", format]).stdout

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.report()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} exit {self.exit_code}: scathe report {self.folder}>"


class Audit(Evidence):
    """With both guards, `counts` and `verdict` are those of the reader on its own."""

    @property
    def counts(self) -> dict[str, int]:
        """The number of cases with each outcome."""
        return dict(self.summary["counts"][self._guard])

    @property
    def verdict(self) -> str:
        """PASS, FAIL or UNKNOWN."""
        return str(self.summary["integrity"][self._guard])

    @property
    def _guard(self) -> str:
        return "off" if "off" in self.summary["counts"] else "on"


class Mutation(Evidence):
    @property
    def lanes(self) -> dict[str, dict[str, int]]:
        """For each lane, the number of cases with each outcome."""
        return dict(self.summary["lanes"])


class Check(Evidence):
    @property
    def counts(self) -> dict[str, int]:
        """The number of files with each outcome."""
        return dict(self.summary["counts"])


@dataclass(frozen=True)
class Fixture:
    """One file of a manifest. `path` is None if no disk can hold its name."""

    name: str
    path: Path | None
    format: str
    bytes: int
    sha256: str
    expected: str


@dataclass(frozen=True)
class Fixtures:
    folder: Path
    manifest: dict[str, Any]

    @property
    def files(self) -> list[Fixture]:
        return [
            Fixture(
                name=file["name"],
                path=self.folder / file["path"] if file["materialized"] else None,
                format=file["format"],
                bytes=file["bytes"],
                sha256=file["hashes"]["sha256"],
                expected=file["expected"]["outcome"],
            )
            for file in self.manifest["files"]
        ]
