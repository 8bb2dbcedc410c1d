"""The `scathe` fixture. pytest finds it through the wheel's entry point, and nothing else imports pytest."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, TypeVar

import pytest

from . import (
    Audit,
    Check,
    Durability,
    Evidence,
    Fixtures,
    Mutation,
    ScatheError,
    audit,
    check,
    durability,
    generate,
    mutate,
)
from ._command import Option, Program, StrPath
from ._results import ManifestSource

Result = TypeVar("Result", bound=Evidence)

# By test id. An item's stash would need pytest 7, and this module loads under whichever pytest is installed.
_results_of_test: dict[str, list[Evidence]] = {}


class Scathe:
    """The package's functions, writing under one test's `tmp_path` unless `out` is given."""

    def __init__(self, folder: Path) -> None:
        self.results: list[Evidence] = []
        self._folder = folder
        self._calls = 0

    def audit(
        self, path: StrPath, reader: Program | None, /, *, out: StrPath | None = None, **options: Option
    ) -> Audit:
        """As `scathe.audit`."""
        return self._keep(audit(path, reader, out=out or self._next_folder("audit"), **options))

    def durability(
        self, folder: StrPath, writer: Program, /, *, out: StrPath | None = None, **options: Option
    ) -> Durability:
        """As `scathe.durability`."""
        return self._keep(durability(folder, writer, out=out or self._next_folder("durability"), **options))

    def mutate(
        self,
        captures: StrPath,
        validator: Program | None = None,
        *,
        out: StrPath | None = None,
        **options: Option,
    ) -> Mutation:
        """As `scathe.mutate`."""
        return self._keep(mutate(captures, validator, out=out or self._next_folder("mutate"), **options))

    def check(
        self,
        manifest: ManifestSource,
        validator: Program | None = None,
        *,
        out: StrPath | None = None,
        **options: Option,
    ) -> Check:
        """As `scathe.check`."""
        return self._keep(check(manifest, validator, out=out or self._next_folder("check"), **options))

    def generate(
        self, recipe: StrPath | None = None, *, out: StrPath | None = None, **options: Option
    ) -> Fixtures:
        """As `scathe.generate`."""
        return generate(recipe, out=out or self._next_folder("generate"), **options)

    def _next_folder(self, job: str) -> Path:
        self._calls += 1
        return self._folder / f"scathe-{self._calls}-{job}"

    def _keep(self, result: Result) -> Result:
        self.results.append(result)
        return result


@pytest.fixture
def scathe(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Scathe]:
    """Runs scathe with its evidence under `tmp_path`, and shows each summary if the test fails."""
    fixture = Scathe(tmp_path)
    _results_of_test[request.node.nodeid] = fixture.results
    yield fixture
    del _results_of_test[request.node.nodeid]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """Adds to a failure each summary that its message does not already hold."""
    outcome = yield
    results = _results_of_test.get(item.nodeid)
    if not results:
        return
    report = outcome.get_result()
    if not report.failed:
        return
    message = _on_one_line(call.excinfo.exconly()) if call.excinfo else ""
    for result in results:
        summary = _summary(result)
        if _on_one_line(summary) not in message:
            report.sections.append((f"scathe report {result.folder}", summary))


def _summary(result: Evidence) -> str:
    # The test may have removed the evidence, and an error in a hook would end the whole pytest run.
    try:
        return str(result)
    except ScatheError as error:
        return str(error)


def _on_one_line(text: str) -> str:
    """For comparing, since pytest indents the message of an `assert`."""
    return " ".join(text.split())
