"""Steps that the scenarios share. They find things as a user does, by role and label."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Dialog, FrameLocator, Locator, Page, expect

PHONE = {"width": 360, "height": 740}
PATIENCE_MS = 60_000
SCATHE = os.environ["SCATHE"]

# What the page logged, threw, or fetched from elsewhere. Any of it fails the scenario.
troubles: list[str] = []


def scathe(arguments: str, exit_code: int = 0) -> None:
    """Runs the command line beside the window."""
    ran = subprocess.run([SCATHE, *shlex.split(arguments)], capture_output=True, stdin=subprocess.DEVNULL)
    assert ran.returncode == exit_code, ran


def go(page: Page, screen: str) -> None:
    """Opens a screen as a link does, and waits until it has taken the place of the last."""
    page.locator("h1").evaluate("heading => heading.blur()")
    page.evaluate("screen => { location.hash = screen }", screen)
    expect(page.locator("h1")).to_be_focused()


def field(within: Page | Locator, label: str) -> Locator:
    return within.get_by_label(label, exact=True).locator("visible=true")


def fill(page: Page, values: dict[str, str]) -> None:
    for label, value in values.items():
        field(page, label).fill(value)


def unfold(page: Page, heading: str, is_open: bool = True) -> None:
    summary = page.locator("summary").get_by_text(heading, exact=True)
    if summary.evaluate("summary => summary.parentElement.open") != is_open:
        summary.click()


@contextmanager
def answer_dialog(page: Page, words: str, accept: bool) -> Iterator[None]:
    asked: list[str] = []

    def answer(dialog: Dialog) -> None:
        asked.append(dialog.message)
        dialog.accept() if accept else dialog.dismiss()

    page.once("dialog", answer)
    with page.expect_event("dialog"):
        yield
    assert words in asked[0]


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def follow(page: Page, name: str) -> None:
    page.get_by_role("link", name=name, exact=True).click()


def choose(page: Page, name: str) -> None:
    page.get_by_role("radio", name=name).check()


def command(page: Page) -> Locator:
    return page.get_by_label("The same in a terminal")


def result(page: Page) -> Locator:
    return page.get_by_role("region", name="Result")


def verdict(page: Page) -> Locator:
    """The result's badge and sentence."""
    return result(page).locator(".statement")


def report(page: Page) -> FrameLocator:
    return page.frame_locator("iframe")


def row(page: Page, folder: str) -> Locator:
    """A folder's entry in the list of evidence."""
    return page.get_by_role("listitem").filter(has=page.get_by_text(folder, exact=True))


def preview(page: Page) -> Locator:
    return page.get_by_role("region", name="Preview")


def add_damage(page: Page, name: str, **parameters: str) -> None:
    press(page, "Add a damage")
    step = page.get_by_role("listitem").last
    step.get_by_role("combobox").first.select_option(name)
    for label, value in parameters.items():
        field(step, label).fill(value)


def generate(page: Page, folder: str) -> None:
    press(page, "Generate")
    expect(result(page)).to_contain_text(f"and {folder}/manifest.json")


def tab_to(page: Page, target: Locator, key: str = "Tab") -> None:
    """Presses a key until the target has the focus, which must be drawn."""
    target.wait_for()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            outlined = (
                "[element, element.parentElement].some(e => getComputedStyle(e).outlineStyle != 'none')"
            )
            assert target.evaluate(f"element => {outlined}"), f"the focus on {target} does not show"
            return
        page.keyboard.press(key)
    raise AssertionError(f"{key} never reaches {target}")


def too_wide(page: Page) -> bool:
    """Whether the page scrolls sideways on a phone."""
    desktop = page.viewport_size
    page.set_viewport_size(PHONE)
    wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    page.set_viewport_size(desktop)
    return wide
