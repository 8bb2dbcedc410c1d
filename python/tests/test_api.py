"""The installed wheel, used as a test suite would use it. scripts/test-installs runs these."""

import functools
import gzip
import hashlib
import json
import re
import subprocess
import sys

import pytest
import scathe


def gunzip(path):
    return gzip.open(path).read()


def forgiving(read):
    @functools.wraps(read)
    def wrapper(path):
        try:
            return read(path)
        except Exception:
            return b""

    return wrapper


lax = forgiving(gunzip)


def wants_a_name(path):
    with open(path) as file:
        assert "name" in json.load(file)


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-rows.gz").write_bytes(gzip.compress(bytes(range(256)) * 9))
    return "-rows.gz"


def test_a_reader_with_a_checksum_passes(rows):
    result = scathe.audit(rows, "gzip -dc {}", cases=30, kinds=["bit", "byte"])
    assert result.passed and result.verdict == "PASS"
    assert result.counts["refusal"] + result.counts["harmless"] == result.cases == 30
    assert {row["damage"] for row in result.rows} == {"bit", "byte"}


def test_a_finding_makes_the_result_false_and_shows_how_to_replay_it(rows):
    result = scathe.audit(rows, gunzip, damage="truncate:keep=0", guard="both")
    assert not result
    assert (result.verdict, result.counts["silent_error"]) == ("FAIL", 1)
    assert "scathe replay" in str(result)


def test_a_transfer_can_fail(rows):
    assert scathe.audit(rows, "curl -fs {}", http=True, cases=6).passed
    result = scathe.audit(rows, "curl -s {}", http=True, kinds="error-status", cases=2)
    assert (result.verdict, result.counts["silent_error"]) == ("FAIL", 2)


def test_an_unknown_verdict_is_no_pass(rows):
    result = scathe.audit(rows, ["true", "{}"], cases=3)
    assert (result.passed, result.verdict) == (False, "UNKNOWN")


def test_a_failed_control_raises(rows):
    with pytest.raises(scathe.ScatheError, match="the control failed") as raised:
        scathe.audit(rows, "false")
    assert raised.value.exit_code == 11


def test_a_function_that_cannot_be_imported_is_refused(rows):
    with pytest.raises(TypeError, match="top level"):
        scathe.audit(rows, lambda path: b"")


def test_a_wrapper_is_not_taken_for_the_function_whose_name_it_has(rows):
    assert scathe.audit(rows, lax, cases=20).verdict == "FAIL"
    with pytest.raises(TypeError, match="top level"):
        scathe.audit(rows, forgiving(gunzip))


def test_a_script_without_a_guard_does_not_start_itself_again(rows, tmp_path):
    audit = f"scathe.audit({str(tmp_path / rows)!r}, read)"
    (tmp_path / "script.py").write_text(f"import scathe\ndef read(path): return path\n{audit}")
    ran = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert ran.returncode == 1 and "__main__" in ran.stderr


def test_options_take_commands_and_results_and_name_what_they_cannot_take(rows):
    first = scathe.audit(rows, "test -s {}", decoder=["gzip", "-dc", "{}"], cases=20)
    assert first.verdict == "FAIL"
    assert scathe.audit(rows, "test -s {}", decoder="gzip -dc {}", cases=20, baseline=first).passed
    with pytest.raises(TypeError, match="`ignore` cannot be a Pattern"):
        scathe.audit(rows, gunzip, ignore=re.compile("x"))


def test_generated_files_are_exact_and_can_be_checked():
    fixtures = scathe.generate(format="json", size="2kb", count=2, damage="zero-head")
    for file in fixtures.files:
        content = file.path.read_bytes()
        assert (len(content), file.expected) == (2048, "reject")
        assert hashlib.sha256(content).hexdigest() == file.sha256
    manifest = fixtures.folder / "manifest.json"
    assert scathe.check(manifest, "jq -e . {}")
    careless = scathe.check(manifest, "true")
    assert not careless and sum(careless.counts.values()) == careless.cases


def test_check_takes_the_fixtures_or_their_manifest_even_when_it_was_changed():
    fixtures = scathe.generate(format="json", size="2kb", damage="zero-head")
    assert scathe.check(fixtures, "jq -e . {}")
    assert scathe.check(fixtures.manifest, "true").counts["wrongly_accepted"] == 1
    fixtures.manifest["files"][0]["expected"]["outcome"] = "unspecified"
    assert scathe.check(fixtures.manifest, "true").counts["unjudged"] == 1
    assert len(list(fixtures.folder.iterdir())) == 2
    with pytest.raises(TypeError, match="where its files are"):
        scathe.check(dict(fixtures.manifest), "true")


def test_mutate_finds_what_a_validator_lets_through(tmp_path):
    (tmp_path / "outputs.jsonl").write_text('{"name": "Ada", "age": 36}\n')
    result = scathe.mutate("outputs.jsonl", wants_a_name)
    assert not result
    assert sum(sum(lane.values()) for lane in result.lanes.values()) == result.cases
    assert any(row["outcome"] == "survived" for row in result.rows)


def test_a_save_in_place_does_not_survive_a_kill(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/f").write_text("old")
    writer = ["sh", "-c", "echo new > {}/f"]
    result = scathe.durability(tmp_path / "notes", writer, faults="kill", out=tmp_path / "evidence")
    assert (result.verdict, result.counts["wrong"]) == ("FAIL", 1)


def test_durability_of_a_server_with_named_acknowledgements(tmp_path):
    (tmp_path / "data").mkdir()
    result = scathe.durability(
        tmp_path / "data",
        ["sh", "-c", "redis-cli -e -p {port} set key 1 && echo saved key"],
        serve="redis-server --bind 127.0.0.1 --dir {} --port {port} --appendonly no",
        read="redis-cli -p {port} keys *",
        ack=r"saved (\S+)",
        faults="kill",
    )
    assert result.verdict == "FAIL" and result.counts["lost"] > 0


def test_the_default_folder_ignores_itself_in_git(tmp_path):
    scathe.generate(format="txt", size=9)
    assert (tmp_path / "scathe.out/.gitignore").read_text().splitlines()[-1] == "*"


def test_a_bare_size_is_bytes_or_refused(rows):
    assert scathe.audit(rows, "gzip -dc {}", cases=3, memory=512 * 2**20).cases == 3
    with pytest.raises(scathe.ScatheError, match="512 has no unit"):
        scathe.audit(rows, "gzip -dc {}", memory=512)
