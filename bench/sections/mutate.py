"""What `scathe mutate` costs: a collection of 384 cases, and files of many records."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import Argument, Bench, Figure, Usage, alternate, ratios, run

PUBLISHED = Path(__file__).resolve().parents[3] / "shared/captures"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples/mutate"
PROSE = (
    "The lift has stopped between two floors of the old hotel, and the porter, who has seen it all before, "
    "offers you two ways to get the heavy trunk up to your room tonight."
)


NODE_VALIDATOR = """
import { readFileSync } from "node:fs";
export const check = (path) => typeof JSON.parse(readFileSync(path, "utf8"))?.customer === "string";
if (process.argv[2]) {
  try { process.exit(check(process.argv[2]) ? 0 : 1); } catch { process.exit(1); }
}
"""


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def write_collection(folder: Path, scenario_count: int) -> Path:
    """A made-up collection of two models, with responses about as long as the published ones."""
    branches = [{"id": name, "after": {"status": name, "credits": 7}} for name in ("hired", "waiting")]
    scenarios = [
        {"id": f"s{n}", "group": f"g{n}", "language": "en", "current": {"credits": n}, "options": branches}
        for n in range(scenario_count)
    ]
    scopes = ["body", "outcome.0", "outcome.1"]
    restatement = {"overlap_threshold": 0.7, "minimum_novel_tokens": 4}
    rules: list[tuple[str, dict[str, Any]]] = [
        ("DeclaredClaimsConsistent", {"rule_id": "claims", "surface_ids": scopes[1:]}),
        ("MinimumTokens", {"rule_id": "content", "surface_ids": scopes, "minimum": 12, "minimum_unique": 6}),
        ("ForbiddenPattern", {"rule_id": "formula", "surface_ids": scopes, "patterns": [r"\ba doubt\b"]}),
    ]
    for n in (0, 1):
        names = {"rule_id": f"restatement.{n}", "source": f"label.{n}", "target": f"outcome.{n}"}
        rules.append(("LexicalRestatement", names | restatement))
    shared = {"system": "Narrate.", "options": {}, "format": "json"}
    manifest = shared | {
        "schema_version": 1,
        "models": {"one": {}, "two": {}},
        "scenarios": scenarios,
        "scenario_digest": digest(scenarios),
        "rule_configuration": [{"type": kind, "parameters": parameters} for kind, parameters in rules],
    }
    folder.mkdir()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    options = [
        {"id": b["id"], "label": "Choose this", "outcome": PROSE, "claims": b["after"]} for b in branches
    ]
    with (folder / "outputs.jsonl").open("w") as outputs:
        for model in ("one", "two"):
            for scenario in scenarios:
                prompt = f"Write.\n{json.dumps(scenario)}"
                request = shared | {"model": model, "prompt": prompt, "stream": False, "keep_alive": "5m"}
                text = json.dumps({"body": f"{PROSE} Room {scenario['id']}.", "options": options}, indent=2)
                record = {
                    "id": f"{model}/{scenario['id']}",
                    "model": model,
                    "scenario_id": scenario["id"],
                    "group": scenario["group"],
                    "request": request,
                    "request_digest": digest(request),
                    "response": {"model": model, "response": text, "done": True},
                }
                outputs.write(json.dumps(record) + "\n")
    return folder


def write_tickets(path: Path, count: int) -> Path:
    tickets = [json.loads(line) for line in (EXAMPLES / "tickets.jsonl").read_text().splitlines()]
    with path.open("w") as outputs:
        for number in range(count):
            outputs.write(json.dumps(tickets[number % len(tickets)] | {"ticket": f"T-{number}"}) + "\n")
    return path


def figures(bench: Bench) -> Iterator[Figure]:
    out = bench.folder / "evidence"

    def scathe(*arguments: Argument, cores: int = 0) -> Usage:
        return run([bench.scathe, *arguments], cwd=bench.folder, cores=cores)

    def prepare_and_evaluate(captures: Path, profile: str) -> float:
        shutil.rmtree(out, ignore_errors=True)
        prepared = scathe("prepare", "mutate", captures, "--profile", profile, "--out", out, cores=1)
        return prepared.seconds + scathe("evaluate", out, cores=1).seconds

    def mutate(*arguments: Argument) -> Usage:
        shutil.rmtree(out, ignore_errors=True)
        return scathe("mutate", *arguments, "--out", out)

    small = PUBLISHED if PUBLISHED.is_dir() else write_collection(bench.folder / "small", 16)
    times = alternate(
        {
            "captured": lambda: prepare_and_evaluate(small, "captured"),
            "grounded": lambda: prepare_and_evaluate(small, "grounded"),
        },
        bench.rounds,
    )
    cases = f"384 {'published' if small == PUBLISHED else 'made-up'} cases"
    yield Figure(f"prepare and evaluate {cases}, one core", "under 0.15 s", times["captured"], "s")
    yield Figure("the same under `grounded`, beside `captured`", "", times["grounded"], "s")

    (bench.folder / "check.mjs").write_text(NODE_VALIDATOR)

    def with_node(*validator: Argument) -> float:
        shutil.rmtree(out, ignore_errors=True)
        command = [bench.scathe, "mutate", EXAMPLES / "orders.jsonl", "--out", out, *validator]
        return run(command, cwd=bench.folder, ok=(12,)).seconds

    times = alternate(
        {
            "warm": lambda: with_node("--node", "check.mjs:check"),
            "command": lambda: with_node("--", "node", "check.mjs", "{}"),
        },
        bench.rounds,
    )
    yield Figure("a Node.js command over `--node`", "", ratios(times["command"], times["warm"]), "times")

    # Prepare, evaluate, verify and report. Each size is measured once.
    few, many = (
        mutate(write_tickets(bench.folder / f"{count}.jsonl", count), "--profile", EXAMPLES / "tickets.yaml")
        for count in (10_000, 100_000)
    )
    yield Figure("100,000 records: time", "", [many.seconds], "s")
    yield Figure("that over the time of 10,000 records", "about 10", [many.seconds / few.seconds], "times")
    yield Figure("100,000 records: peak memory", "under 200 MB", [many.peak_megabytes], "MB")
