"""A tab states only what is so, of its own runs. Each scenario starts in an empty folder."""

import shutil
from pathlib import Path

from driving import command, field, fill, follow, go, press, report, result, row, scathe, verdict
from playwright.sync_api import Page, expect
from results import audit, write_samples


def gated(gate: Path) -> str:
    """A reader that waits until the gate exists."""
    return f"sh -c 'until [ -e {gate} ]; do sleep 0.05; done; cat $0' {{}}"


def two_tabs(page: Page) -> None:
    write_samples()
    go(page, "audit")
    audit(page, "a.txt", "cat {}", "failing")
    # It starts with a copy of the first tab's storage, as a duplicated tab does.
    with page.expect_popup() as opened:
        page.evaluate("open(location.href)")
    other = opened.value
    audit(other, "a.txt.gz", "gzip -dc {}", "passing")
    expect(verdict(other)).to_contain_text("PASS")
    page.reload()
    expect(verdict(page)).to_contain_text("FAIL")
    expect(page.get_by_text("from before the form was changed")).to_be_hidden()
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('no connection')) }")
    go(page, "more")
    go(page, "audit")
    expect(page.get_by_role("status").filter(has_text="scathe window has stopped").first).to_be_visible()
    expect(page.get_by_text("from before the form was changed")).to_be_hidden()
    page.reload()

    fill(other, {"Program": gated(Path("../never").resolve()), "Save to": "stuck"})
    press(other, "Run audit")
    others = page.get_by_label("Other runs")
    expect(others).to_contain_text("--out stuck")
    expect(other.get_by_label("Other runs")).to_be_empty()
    other.close()
    audit(page, "a.txt", "head {}", "meanwhile")
    press(page, "Cancel that run")
    expect(others).to_be_empty()
    expect(result(page)).to_contain_text("--out meanwhile")

    shutil.rmtree("meanwhile")
    Path("passing").rename("meanwhile")
    page.reload()
    expect(page.get_by_text("meanwhile has changed since this run ended")).to_be_visible()
    expect(result(page)).to_be_hidden()


def replay(page: Page) -> None:
    def replay_first_finding() -> None:
        report(page).locator(".finding > summary").first.click()
        report(page).get_by_role("link", name="Replay", exact=True).click()

    write_samples()
    Path("read.sh").write_text('cat "$1"')
    go(page, "audit")
    audit(page, "a.txt", "sh read.sh {}", "a&b=c")
    follow(page, "Open the report")
    replay_first_finding()
    expect(verdict(page)).to_have_text("ReproducedThe outcome is silent_error again.")
    Path("read.sh").write_text('cmp -s "$1" - <<END && cat "$1"\nsome words\nEND\n')
    press(page, "Run replay")
    expect(verdict(page)).to_contain_text("Did not reproduceThe outcome is now refusal")

    # The programs of a folder that the window did not make are shown before they run.
    Path("store").mkdir()
    Path("store/rows").write_text("old\n")
    Path("rows.jsonl").write_text('{"a": 1}\n')
    scathe("generate --format png --size 300 --damage zero-head --out fx")
    scathe("durability store --cases 4 --out d -- sh -c 'echo new > $0/rows' {}", 10)
    scathe("check fx/manifest.json --out c -- true {}", 10)
    scathe("mutate rows.jsonl --out m -- grep -q '^{' {}", 10)
    for folder in "dcm":
        go(page, f"evidence?dir={folder}")
        replay_first_finding()
        expect(page.get_by_role("button", name="Run replay")).to_be_focused()
        expect(page.get_by_text("This evidence runs")).to_be_visible()
        expect(result(page)).to_be_hidden()
        press(page, "Run replay")
        expect(verdict(page)).to_contain_text("Reproduced")


def resumed_set(page: Page) -> None:
    write_samples()
    gate = Path("../go").resolve()
    lines = ["first: a.txt --cases 2 -- cat {}", f"second: a.txt --cases 2 -- {gated(gate)}"]
    Path("pairs.txt").write_text("\n".join([*lines, "third: a.txt --cases 2 -- head {}"]))
    go(page, "compare")
    field(page, "List of audits").fill("pairs.txt")
    press(page, "Run compare")
    while not Path("scathe.out/compare-1/first/summary.json").exists():
        page.wait_for_timeout(20)
    press(page, "Cancel")
    expect(verdict(page)).to_have_text("Cancelled")
    gate.touch()
    follow(page, "Go on with it")
    expect(command(page)).to_have_text("scathe evaluate scathe.out/compare-1")
    expect(page.get_by_text("This evidence runs")).to_contain_text("head {}")
    press(page, "Run evaluate")
    expect(verdict(page)).to_contain_text("3 of 3 runs")
    go(page, "compare")
    expect(page.get_by_text("has changed since this run ended")).to_be_visible()
    expect(page.get_by_text("Cancelled")).to_be_hidden()


def cancel_an_audit(page: Page, gate: Path) -> None:
    go(page, "audit")
    fill(page, {"File": "a.txt", "Program": gated(gate), "Cases": "4", "Save to": "stopped"})
    press(page, "Run audit")
    while not Path("stopped/plan.json").exists():
        page.wait_for_timeout(20)
    press(page, "Cancel")


def cancelled_page(page: Page) -> None:
    write_samples()
    gate = Path("../go").resolve()
    cancel_an_audit(page, gate)
    expect(verdict(page)).to_have_text("Cancelled")
    gate.touch()
    go(page, "evidence?dir=stopped")
    expect(page.get_by_text("It was stopped before its end")).to_be_visible()
    expect(page.get_by_role("link", name="Save the report")).to_have_count(0)
    follow(page, "Go on with it")
    expect(command(page)).to_have_text("scathe evaluate stopped")
    press(page, "Run evaluate")
    expect(verdict(page)).to_contain_text("FAIL")


def resumed_in_a_terminal(page: Page) -> None:
    write_samples()
    gate = Path("../go").resolve()
    go(page, "evaluate")
    field(page, "Baseline").fill("base")
    field(page, "Update baseline").check()
    cancel_an_audit(page, gate)
    follow(page, "Go on with it")
    expect(command(page)).to_have_text("scathe evaluate stopped")
    go(page, "audit")
    expect(verdict(page)).to_have_text("Cancelled")
    gate.touch()
    scathe("evaluate stopped", 10)
    expect(page.get_by_text("has changed since this run ended")).to_be_visible()


def live_evidence(page: Page) -> None:
    write_samples()
    go(page, "evidence")
    expect(page.get_by_text("There is no evidence")).to_be_visible()
    scathe("audit a.txt --cases 2 --out typed -- cat {}", 10)
    scathe("prepare audit a.txt --cases 2 --out waiting -- cat {}")
    expect(row(page, "typed").locator(".badge")).to_have_text("FAIL")
    expect(row(page, "waiting").locator(".badge")).to_have_text("unfinished")
    expect(page.get_by_text("There is no evidence")).to_be_hidden()
    shutil.copytree("typed", "damaged")
    Path("damaged/plan.json").write_text("{")
    expect(row(page, "damaged").locator(".badge")).to_have_text("unreadable")
    shutil.rmtree("damaged")
    expect(row(page, "damaged")).to_have_count(0)

    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('no connection')) }")
    expect(row(page, "waiting")).to_contain_text("Not checked: scathe window has stopped")
    expect(page.get_by_label("Other runs")).to_contain_text("scathe window has stopped")
    expect(page.get_by_text("unreadable")).to_have_count(0)
