"""What the commands wrote, as objects that a test can assert on."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Union

from ._command import StrPath, run


class Evidence:
    """A sealed folder. It is true if the command exited 0, and its text is the summary."""

    def __init__(self, folder: Path, exit_code: int) -> None:
        self.folder = folder
        self.exit_code = exit_code
        self.summary: dict[str, Any] = json.loads(self.report("json"))
        self.plan_sha256: str = self.summary["plan_sha256"]
        self.cases: int = self.summary["cases"]

    @property
    def verdict(self) -> str:
        """PASS, FAIL or UNKNOWN."""
        return str(self.summary["verdict"])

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

    def __fspath__(self) -> str:
        return str(self.folder)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.report()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} exit {self.exit_code}: scathe report {self.folder}>"


class Audit(Evidence):
    """With both guards, `counts` and `integrity` are those of the reader on its own."""

    @property
    def counts(self) -> dict[str, int]:
        """The number of cases with each outcome."""
        return dict(self.summary["counts"][self._guard])

    @property
    def integrity(self) -> str:
        """The verdict on wrong data alone, which crashes, hangs and panics do not change."""
        return str(self.summary["integrity"][self._guard])

    @property
    def _guard(self) -> str:
        return "off" if "off" in self.summary["counts"] else "on"


class Durability(Evidence):
    @property
    def counts(self) -> dict[str, int]:
        """The number of states with each outcome."""
        return dict(self.summary["counts"])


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
                name=file.get("send_as", file["name"]),
                path=self.folder / file["path"] if file["materialized"] else None,
                format=file["format"],
                bytes=file["bytes"],
                sha256=file["hashes"]["sha256"],
                expected=file["expected"]["outcome"],
            )
            for file in self.manifest["files"]
        ]


class Manifest(dict[str, Any]):
    """A manifest's content, which remembers the folder that its paths start from."""

    def __init__(self, content: Mapping[str, Any], folder: Path) -> None:
        super().__init__(content)
        self.folder = folder


ManifestSource = Union[StrPath, Fixtures, Mapping[str, Any]]


@contextmanager
def manifest_file(source: ManifestSource) -> Iterator[StrPath]:
    """A file with the manifest as it is now, since a test may have changed an expectation in it."""
    if isinstance(source, Fixtures):
        source = Manifest(source.manifest, source.folder)
    if not isinstance(source, Mapping):
        yield source
        return
    if not isinstance(source, Manifest):
        raise TypeError(
            "this dict does not say where its files are; pass Fixtures(folder, manifest), or a path"
        )
    written = source.folder / "manifest.json"
    if written.is_file() and json.loads(written.read_bytes()) == source:
        yield written
        return
    with tempfile.NamedTemporaryFile("w", dir=source.folder, prefix="manifest-", suffix=".json") as file:
        json.dump(source, file)
        file.flush()
        yield file.name
