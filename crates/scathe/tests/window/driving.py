"""Steps that the scenarios share. They find things as a user does, by role and label."""

from playwright.sync_api import Locator, Page, expect

PHONE = {"width": 360, "height": 740}


def field(within: Page | Locator, label: str) -> Locator:
    return within.get_by_label(label, exact=True).locator("visible=true")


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
