"""Break inputs on purpose, and assert on whether the program reading them notices.

Each function runs the `scathe` command and returns its result. A keyword is the flag of the same name, so
`cases=200` is `--cases 200`, `reseal=True` is `--reseal`, and a list repeats the flag.
"""

from __future__ import annotations

import json
from pathlib import Path

from ._command import Option, Program, ScatheError, StrPath, flags, new_folder, program_arguments, run
from ._results import (
    Audit,
    Check,
    Durability,
    Evidence,
    Fixture,
    Fixtures,
    Manifest,
    ManifestSource,
    Mutation,
    manifest_file,
)

__all__ = [
    "Audit",
    "Check",
    "Durability",
    "Evidence",
    "Fixture",
    "Fixtures",
    "Mutation",
    "ScatheError",
    "audit",
    "check",
    "durability",
    "generate",
    "mutate",
]


def audit(
    path: StrPath, reader: Program | None, /, *, out: StrPath | None = None, **options: Option
) -> Audit:
    """Damages the file at `path`, and classifies what the reader does.

    The reader is a command, or a module-level function that takes a path and returns the data. It is None
    for a native reader, which the option `reader` names. With `http=True` it is given a URL,
    and with `takes` the "bytes", the "text" or an open "stream".
    """
    return Audit(*_judge("audit", path, reader, out, options))


def durability(
    folder: StrPath, writer: Program, /, *, out: StrPath | None = None, **options: Option
) -> Durability:
    """Kills the writer, fails its calls and cuts the power, on copies of `folder`."""
    return Durability(*_judge("durability", folder, writer, out, options))


def mutate(
    captures: StrPath, validator: Program | None = None, *, out: StrPath | None = None, **options: Option
) -> Mutation:
    """Plants faults in captured model outputs, and counts those that the validator or the profile catches."""
    return Mutation(*_judge("mutate", captures, validator, out, options))


def check(
    manifest: ManifestSource,
    validator: Program | None = None,
    *,
    out: StrPath | None = None,
    **options: Option,
) -> Check:
    """Offers generated files to a validator, or to `url`, and compares its answers with the manifest.

    The manifest is a path, the `Fixtures` that `generate` returned, or their `manifest`.
    """
    with manifest_file(manifest) as path:
        return Check(*_judge("check", path, validator, out, options))


def generate(recipe: StrPath | None = None, *, out: StrPath | None = None, **options: Option) -> Fixtures:
    """Writes files of an exact size, from a recipe or from options such as `format` and `size`."""
    folder = Path(out) if out is not None else new_folder("generate")
    source = [] if recipe is None else [Path(recipe).absolute()]
    ran = run(
        ["generate", *source, "--json", *flags({**options, "out": folder})], made=None if out else folder
    )
    return Fixtures(folder.absolute(), Manifest(json.loads(ran.stdout), folder.absolute()))


def _judge(
    job: str, path: StrPath, program: Program | None, out: StrPath | None, options: dict[str, Option]
) -> tuple[Path, int]:
    judged = program_arguments(program)
    folder = Path(out) if out is not None else new_folder(job)
    arguments = [job, Path(path).absolute(), "--json", *flags({**options, "out": folder}), *judged]
    return folder.absolute(), run(arguments, made=None if out else folder).returncode
