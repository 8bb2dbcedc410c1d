"""The `scathe` fixture, in a pytest of its own that finds the plugin as a user's would."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

READERS = """
import gzip, shutil

def gunzip(path):
    return gzip.open(path).read()

def passing(scathe, **options):
    return scathe.audit("rows.gz", "gzip -dc {}", cases=10, kinds="bit", **options)

def failing(scathe):
    return scathe.audit("rows.gz", gunzip, damage="truncate:keep=0")

def unknown(scathe):
    return scathe.audit("rows.gz", "true {}", cases=3)
"""


@pytest.fixture
def run_test(pytester):
    """Runs a test with these statements as its body."""
    (pytester.path / "rows.gz").write_bytes(gzip.compress(bytes(range(256)) * 9))

    def run(*statements, options=()):
        body = "".join(f"    {statement}\n" for statement in statements)
        pytester.makepyfile(test_reader=f"{READERS}\ndef test_it(scathe, tmp_path):\n{body}")
        # Without -rN, pytest repeats each failure's whole message when it sees that it runs in CI.
        return pytester.runpytest_subprocess("-rN", *options)

    return run


def test_a_pass_shows_nothing_and_leaves_its_evidence_under_tmp_path(run_test, pytester):
    ran = run_test(
        "first = passing(scathe)",
        "second = passing(scathe)",
        "first.assert_passed()",
        "assert first.folder != second.folder",
        "assert first.folder.parent == second.folder.parent == tmp_path",
        options=["-rP"],
    )
    ran.assert_outcomes(passed=1)
    assert "scathe report" not in ran.stdout.str()
    assert not (pytester.path / "scathe.out").exists()


@pytest.mark.parametrize(
    "assertion", ["result.assert_passed()", "assert result.passed", "assert result.passed, str(result)"]
)
def test_a_finding_shows_the_summary_once_and_keeps_the_evidence(run_test, pytester, assertion):
    ran = run_test("result = failing(scathe)", assertion)
    ran.assert_outcomes(failed=1)
    assert ran.stdout.str().count("scathe replay") == 1
    assert "_results.py" not in ran.stdout.str()
    assert list(pytester.path.glob("*/test_it0/scathe-1-audit/seal.json"))


def test_an_expected_finding_shows_nothing(run_test):
    ran = run_test("assert failing(scathe).verdict == 'FAIL'", options=["-rP"])
    ran.assert_outcomes(passed=1)
    assert "scathe replay" not in ran.stdout.str()


def test_an_unknown_verdict_fails_assert_passed(run_test):
    ran = run_test("unknown(scathe).assert_passed()")
    ran.assert_outcomes(failed=1)
    ran.stdout.fnmatch_lines(["E *AssertionError: scathe did not pass*scathe-1-audit", "E *UNKNOWN*"])


def test_any_failure_shows_every_summary(run_test):
    ran = run_test("passing(scathe)", "failing(scathe)", "raise KeyError")
    ran.assert_outcomes(failed=1)
    ran.stdout.fnmatch_lines(["*scathe report *-1-audit*", "*PASS*", "*scathe report *-2-audit*", "*FAIL*"])


def test_removed_evidence_does_not_hide_the_failure(run_test):
    ran = run_test("shutil.rmtree(passing(scathe).folder)", "raise KeyError")
    ran.assert_outcomes(failed=1)
    assert ran.ret == pytest.ExitCode.TESTS_FAILED


def test_a_failed_control_fails_the_test_with_its_message(run_test):
    ran = run_test("scathe.audit('rows.gz', 'false')")
    ran.assert_outcomes(failed=1)
    ran.stdout.fnmatch_lines(["E *the control failed*"])


def test_out_wins_over_tmp_path(run_test, pytester):
    run_test("passing(scathe, out='kept')").assert_outcomes(passed=1)
    assert (pytester.path / "kept/seal.json").exists()


def test_the_other_jobs_write_under_tmp_path(scathe, tmp_path):
    files = scathe.generate(format="json", size="1kb")
    checked = scathe.check(files.folder / "manifest.json", "cat {}")
    mutated = scathe.mutate(EXAMPLES / "mutate/tickets.jsonl", profile=EXAMPLES / "mutate/tickets.yaml")
    assert files.folder.parent == checked.folder.parent == mutated.folder.parent == tmp_path
    assert [result.folder for result in scathe.results] == [checked.folder, mutated.folder]


def test_the_package_imports_without_pytest():
    block_pytest = "import sys; sys.modules['pytest'] = None"
    subprocess.run([sys.executable, "-c", f"{block_pytest}; import scathe"], check=True)
