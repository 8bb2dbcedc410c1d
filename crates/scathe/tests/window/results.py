"""Results come from the run's own data. Each scenario starts in an empty folder."""

import json
import random
import re
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from driving import (
    SCATHE,
    answer_dialog,
    command,
    field,
    fill,
    follow,
    go,
    press,
    report,
    result,
    row,
    scathe,
    too_wide,
    unfold,
    verdict,
)
from playwright.sync_api import Page, expect

WRONG_DATA = "wrong data"


def write_samples() -> None:
    Path("a.txt").write_text("some words\n")
    subprocess.run(["gzip", "--keep", "--no-name", "a.txt"], check=True)


def audit(page: Page, file: str, program: str, out: str) -> None:
    fill(page, {"File": file, "Program": program, "Cases": "4", "Save to": out})
    press(page, "Run audit")
    expect(result(page)).to_contain_text(re.compile(f"--out '?{re.escape(out)}'? "))


def own_report(page: Page) -> None:
    """The first folder's name is a word of every audit's output, and the others are spelt unusually."""
    write_samples()
    go(page, "audit")
    for file, program, out, word in [
        ("a.txt.gz", "gzip -dc {}", "evidence", "PASS"),
        ("a.txt", "cat {}", "run2/", "FAIL"),
        ("a.txt", "head {}", "./.hidden//run3/", "FAIL"),
    ]:
        audit(page, file, program, out)
        expect(verdict(page)).to_contain_text(word)
        expect(verdict(page)).to_be_in_viewport(ratio=1)
        follow(page, "Open the report")
        expect(command(page)).to_have_text(f"scathe report {out} --format html")
        expect(report(page).locator("main")).to_contain_text(program)
        page.go_back()

    unfold(page, "This run")
    field(page, "Baseline").fill("run2")
    audit(page, "a.txt", "head {}", "known")
    expect(verdict(page)).to_contain_text("FAIL")
    expect(result(page)).to_contain_text("Against the baseline run2, nothing is new")
    follow(page, "Open the report")
    expect(command(page)).to_have_text("scathe report known --format html --baseline run2")
    expect(report(page).locator(".baseline")).to_contain_text("0 new findings, 4 known")
    follow(page, "Save the report")
    expect(command(page)).to_contain_text("--baseline run2")
    go(page, "audit")

    # A baseline that the run replaced says nothing of what was new.
    field(page, "Update baseline").check()
    audit(page, "a.txt", "head {}", "accepted")
    expect(result(page)).to_contain_text("The baseline run2 is now this run")
    expect(result(page)).not_to_contain_text("nothing is new")
    follow(page, "Open the report")
    expect(command(page)).to_have_text("scathe report accepted --format html")
    go(page, "audit")
    audit(page, "a.txt", "head {}", "again")

    outdated = page.get_by_text("from before the form was changed")
    expect(result(page)).to_be_visible()
    expect(outdated).to_be_hidden()
    field(page, "Program").fill("tail {}")
    expect(outdated).to_be_visible()
    fill(page, {"Program": "false", "Save to": "run4"})
    press(page, "Run audit")
    expect(verdict(page)).to_have_text("The control failed")
    expect(result(page).get_by_role("link", name="Open the report")).to_have_count(0)


def resumed(page: Page) -> None:
    write_samples()
    scathe("prepare audit a.txt --every byte --out first -- cat {}")
    scathe("prepare audit a.txt.gz --cases 4 --out second -- gzip -dc {}")
    go(page, "evidence")
    row(page, "first").get_by_role("link", name="unfinished").click()
    press(page, "Run evaluate")
    expect(verdict(page)).to_contain_text(re.compile(f"^FAIL.*{WRONG_DATA}.* 11 of 11"))
    expect(verdict(page)).to_be_in_viewport(ratio=1)
    expect(result(page)).not_to_contain_text("Done")
    assert not too_wide(page)

    go(page, "evidence")
    row(page, "second").get_by_role("link", name="unfinished").click()
    expect(command(page)).to_have_text("scathe evaluate second")
    expect(result(page)).to_be_hidden()
    press(page, "Run evaluate")
    expect(verdict(page)).to_contain_text("PASS")


def evidence_list(page: Page) -> None:
    write_samples()
    scathe("audit a.txt.gz --cases 4 --out sound -- gzip -dc {}")
    scathe("audit a.txt --cases 4 --out blind -- true {}", 12)
    scathe("audit a.txt --cases 4 --fail-on none --out tolerated -- cat {}")
    scathe("audit a.txt.gz --cases 4 --out crashing -- sh -c 'gzip -dc $0 || kill -SEGV $$' {}", 10)
    scathe("prepare audit a.txt --cases 4 --out stopped -- cat {}")
    subprocess.run("cp -r tolerated forged; sed -i s/FAIL/PASS/ forged/summary.json", shell=True, check=True)
    gate = Path("../go").resolve()
    reader = f'until [ -e {gate} ]; do sleep 0.05; done; cat "$0"'
    words = [SCATHE, *"audit a.txt --cases 2 --timeout 5m --out busy -- sh -c".split(), reader, "{}"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        try:
            while not any(path.stat().st_size for path in Path("busy").glob("shards/*/observations*")):
                page.wait_for_timeout(20)
            go(page, "evidence")
            looks = set()
            for name, word in [
                ("busy", "running"),
                ("forged", "unreadable"),
                ("stopped", "unfinished"),
                ("tolerated", "FAIL"),
                ("blind", "UNKNOWN"),
                ("sound", "PASS"),
            ]:
                badge = row(page, name).locator(".badge")
                expect(badge).to_have_text(word)
                looks.add(badge.evaluate("e => getComputedStyle(e).background + getComputedStyle(e).color"))
            assert len(looks) == 6
            expect(row(page, "crashing").locator(".badge.fail")).to_have_text("FAIL")
            expect(row(page, "tolerated")).to_contain_text(WRONG_DATA)
            assert not too_wide(page)
        finally:
            gate.touch()
    expect(row(page, "busy").locator(".badge")).to_have_text("FAIL")


def genome(page: Page) -> None:
    for name in "ab":
        bases = "".join(random.Random(name).choices("ACGT", k=600))
        Path(f"{name}.fa").write_text(f">chr\n{bases}\n")
    go(page, "genome")
    fill(page, {"FASTA": "a.fa", "FASTA 2": "b.fa"})
    page.get_by_role("checkbox", name="zstd-seekable", exact=True).check()
    press(page, "Run genome")
    expect(result(page).get_by_role("list", name="Audits").get_by_role("link")).to_have_count(2)
    expect(verdict(page)).to_contain_text("FAIL")

    go(page, "evidence")
    expect(page.get_by_role("list", name="Runs").locator("> li")).to_have_count(1)
    expect(page.get_by_role("link", name="PASS zstd-seekable-checksums")).to_be_visible()
    page.get_by_role("link", name="2 audits side by side").click()
    expect(report(page).get_by_role("table").first).to_contain_text("zstd-seekable-checksums")
    follow(page, "zstd-seekable")
    expect(command(page)).to_contain_text("genome-1/zstd-seekable ")
    expect(page.get_by_role("link", name="Open the comparison")).to_be_visible()


def other_jobs(page: Page) -> None:
    write_samples()
    Path("store").mkdir()
    Path("store/rows").write_text("old rows\n")

    go(page, "audit")
    audit(page, "store", "cat {}/rows", "of-folder")
    expect(verdict(page)).to_contain_text(re.compile("^FAIL.*folder"))
    field(page, "Make calls fail").check()
    audit(page, "store", "sh -c 'cat $0/rows; true' {}", "of-calls")
    expect(verdict(page)).to_contain_text(re.compile("^FAIL.*fault"))

    go(page, "durability")
    fill(page, {"Folder": "store", "Program": "sh -c 'echo new > $0/rows' {}"})
    press(page, "Run durability")
    expect(verdict(page)).to_contain_text("FAIL")
    follow(page, "Open the report")
    expect(command(page)).to_contain_text("scathe.out/durability-1")

    Path("pairs.txt").write_text("gz: a.txt.gz --cases 4 -- gzip -dc {}\nplain: a.txt --cases 4 -- cat {}\n")
    go(page, "compare")
    field(page, "List of audits").fill("pairs.txt")
    press(page, "Run compare")
    audits = result(page).get_by_role("list", name="Audits").get_by_role("link")
    expect(audits).to_have_text(["PASS gz", "FAIL plain"])
    fill(page, {"List of audits": "", "Evidence folders": "of-folder"})
    field(page, "Evidence folders 2").fill("scathe.out/compare-2/gz")
    press(page, "Run compare")
    expect(audits).to_have_text(["FAIL of-folder", "PASS scathe.out/compare-2/gz"])
    follow(page, "Open the comparison")
    expect(report(page).get_by_role("table").first).to_contain_text("of-folder")


def two_tabs(page: Page) -> None:
    write_samples()
    scathe("audit a.txt --cases 2 --out one -- cat {}", 10)
    scathe("audit a.txt --cases 2 --out two -- head {}", 10)
    other = page.context.new_page()
    other.goto(page.url)
    # The first tab's frame asks for its report only after the second has shown its own.
    held = []
    page.route("**/report", lambda route: held.append(route))
    go(page, "evidence?dir=one")
    while not held:
        page.wait_for_timeout(20)
    go(other, "evidence?dir=two")
    expect(report(other).locator("main")).to_contain_text("head {}")
    held[0].continue_()
    expect(report(page).locator("main")).to_contain_text("cat {}")
    page.unroute("**/report")
    other.close()


@contextmanager
def server(received: list[str], is_open: threading.Event) -> Iterator[str]:
    """Takes any upload that has the key, and holds its answer back until it is open."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            received.append(f"{self.path} {self.headers['X-Key']}")
            is_open.wait()
            self.send_response(200 if self.headers["X-Key"] == "s3cret" else 401)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        threading.Thread(target=serving.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{serving.server_port}"
        finally:
            is_open.set()
            serving.shutdown()


def assert_no_secret_shows(page: Page) -> None:
    assert "s3cret" not in page.inner_text("body") + page.evaluate("JSON.stringify(sessionStorage)")


def secret_arguments(page: Page) -> None:
    Path("f").write_text("some data")
    go(page, "audit?file=f")
    program = """sh -c 'test ${#1} = 6 && cat {}' --token s3cret"""
    fill(page, {"Program": program, "Cases": "4", "Save to": "e"})
    expect(command(page)).to_contain_text("--token '***'")
    press(page, "Run audit")
    expect(verdict(page)).to_contain_text("FAIL")
    assert_no_secret_shows(page)
    page.reload()
    expect(field(page, "Program")).to_have_value(program.replace("s3cret", "***"))
    expect(page.get_by_text("type yours again in place of ***")).to_be_visible()

    go(page, "replay?dir=e")
    fill(page, {"Case": "bit-00"})
    expect(field(page, "SCATHE_ARG_TOKEN")).to_be_visible()


def credentials(page: Page) -> None:
    scathe("generate --format png --size 300 --damage zero-head --out fx")
    received: list[str] = []
    is_open = threading.Event()
    with server(received, is_open) as base:
        go(page, "check?manifest=fx/manifest.json")
        unfold(page, "Uploading to a server")
        fill(page, {"URL": f"{base}/up?key=s3cret", "Header": "X-Key: s3cret", "Save to": "e"})
        expect(command(page)).to_contain_text("/up?***' --header 'X-Key: ***' --out e")
        press(page, "Run check")
        while not received:
            page.wait_for_timeout(20)
        page.reload()
        press(page, "Cancel")
        expect(page.get_by_text("type yours again in place of ***")).to_be_visible()
        assert_no_secret_shows(page)

        is_open.set()
        follow(page, "Go on with it")
        expect(page.get_by_text("Fill in “Header X-Key”")).to_be_visible()
        fill(page, {"Header X-Key": "s3cret", "Query of the URL": "key=s3cret"})
        press(page, "Run evaluate")
        expect(verdict(page)).to_contain_text("FAIL")
        expect(command(page)).to_contain_text("SCATHE_HEADER_X_KEY='***' SCATHE_URL_QUERY='***' scathe")
        assert_no_secret_shows(page)
        assert set(received) == {"/up?key=s3cret s3cret"}

        upload = {"url": "/flow", "headers": {"X-Key": "{env:UPLOAD_KEY}"}, "body": "{file}"}
        Path("flow.json").write_text(json.dumps({"base": base, "upload": [upload]}))
        go(page, "check")
        fill(page, {"URL": "", "Header": "", "Flow": "flow.json", "Save to": "f", "UPLOAD_KEY": "s3cret"})
        press(page, "Run check")
        expect(verdict(page)).to_contain_text("FAIL")
        follow(page, "Open the report")
        follow(page, "Replay a case")
        received.clear()
        fill(page, {"Case": "f_0001", "Flow": "flow.json", "UPLOAD_KEY": "s3cret"})
        press(page, "Run replay")
        expect(result(page)).to_contain_text("wrongly_accepted")
        assert_no_secret_shows(page)
        assert set(received) == {"/flow s3cret"}


def save_and_verify(page: Page) -> None:
    write_samples()
    scathe("audit a.txt --cases 2 --out theirs -- head {}", 10)
    go(page, "audit")
    audit(page, "a.txt", "cat {}", "mine")
    for name in ["mine", "theirs"]:
        go(page, f"evidence?dir={name}")
        follow(page, "Save the report")
        press(page, "Run report")
        expect(verdict(page)).to_contain_text(f"Saved {name}.html")
    saved = Path("mine.html").read_text()
    assert "cat {}" in saved and "head {}" in Path("theirs.html").read_text()

    Path("notes.txt").write_text("mine")
    field(page, "Save to").fill("notes.txt")
    press(page, "Run report")
    expect(page.get_by_text("is no report of scathe's")).to_be_visible()
    assert Path("notes.txt").read_text() == "mine"

    field(page, "Save to").fill("mine.html")
    expect(page.get_by_text("mine.html exists, and would be replaced")).to_be_visible()
    with answer_dialog(page, "Replace it?", accept=False):
        press(page, "Run report")
    assert Path("mine.html").read_text() == saved
    with answer_dialog(page, "Replace it?", accept=True):
        press(page, "Run report")
    expect(verdict(page)).to_contain_text("Saved mine.html")
    assert "head {}" in Path("mine.html").read_text()

    go(page, "evidence?dir=mine")
    follow(page, "Verify")
    expect(page.get_by_text("The window noted this hash")).to_be_visible()
    press(page, "Run verify")
    expect(result(page)).to_contain_text("Verified mine")
    go(page, "evidence?dir=theirs")
    follow(page, "Verify")
    expect(field(page, "Plan SHA-256")).to_have_value("")
    press(page, "Use the folder's own hash")
    press(page, "Run verify")
    expect(result(page)).to_contain_text("Verified theirs")
    expect(page.get_by_text("read from the folder itself")).to_be_visible()


def advice(page: Page) -> None:
    write_samples()
    go(page, "audit")
    fill(page, {"File": "a.txt.gz", "Cases": "4"})
    press(page, "Run audit")
    said = result(page).locator(".said")
    expect(said).to_have_text("no program to judge was given; fill in Program, as in gzip -dc {}")

    field(page, "Program").fill("gzip -dc {} | cat")
    press(page, "Run audit")
    expect(said).to_contain_text("set Program to bash -o pipefail -c 'gzip -dc {} | cat'")
    field(page, "Program").fill(r"""sh -c 'printf "try --seed\nadd \140--cases\140" >&2; exit 3' {}""")
    press(page, "Run audit")
    expect(said).to_contain_text("try --seed add `--cases`")
    expect(said.get_by_role("link")).to_have_text(["Ok exit"])
    unfold(page, "Reading the answer", is_open=False)

    field(page, "Program").fill("true {}")
    press(page, "Run audit")
    expect(verdict(page)).to_contain_text("UNKNOWN")
    expect(field(page, "Decoder")).to_be_visible()
    assert not re.search("--decoder|CMD", result(page).inner_text())
    result(page).get_by_role("link", name="Decoder").first.click()
    expect(field(page, "Decoder")).to_be_focused()
    page.keyboard.type("gzip -dc {}\n")
    expect(verdict(page)).to_contain_text("FAIL")

    unfold(page, "Choosing the cases")
    field(page, "Every").select_option("bit")
    expect(page.get_by_text("the argument Cases cannot be used with Every")).to_be_visible()
    field(page, "Every").select_option("")
    field(page, "Cases").fill("many")
    expect(page.get_by_text("invalid value 'many' for Cases")).to_be_visible()
    go(page, "compare")
    expect(page.get_by_text("this also needs Evidence folders, or List of audits")).to_be_visible()

    scathe("generate --format png --size 300 --out fx")
    go(page, "check?manifest=fx/manifest.json")
    field(page, "Program").fill("true {}")
    press(page, "Run check")
    follow(page, "Expected")
    expect(field(page, "Expected")).to_be_focused()
