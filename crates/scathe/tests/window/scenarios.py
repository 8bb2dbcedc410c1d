"""The scenarios of page.rs and coverage.rs. Each starts in the window's folder."""

import json
import re
from pathlib import Path

from driving import (
    add_damage,
    choose,
    command,
    field,
    follow,
    generate,
    press,
    preview,
    result,
    tab_to,
    too_wide,
    troubles,
    verdict,
)
from playwright.sync_api import Page, expect


def chain(page: Page) -> str:
    choose(page, "png")
    for label, value in {"Size": "30kb", "Count": "2", "Seed": "7", "Width": "64"}.items():
        field(page, label).fill(value)
    add_damage(page, "truncate", Missing="30")
    add_damage(page, "bit")
    add_damage(page, "zero-head", Bytes="16")
    press(page, "Remove damage 2")
    press(page, "Move up damage 2")
    expect(preview(page).get_by_role("row").last).to_contain_text(
        "files_0002.pngzero-head → truncate30,720reject"
    )
    assert not Path("fixtures-1").exists()
    line = command(page).inner_text()
    generate(page, "fixtures-1")
    expect(field(page, "Save to")).to_have_value("fixtures-2")
    return line


def keyboard(page: Page) -> None:
    def enter(label: str, text: str) -> None:
        tab_to(page, field(page, label))
        page.keyboard.type(text)

    def activate(role: str, name: str) -> None:
        tab_to(page, page.get_by_role(role, name=name, exact=True))
        page.keyboard.press("Enter")

    tab_to(page, page.get_by_role("radiogroup", name="Format").get_by_role("radio").first)
    tab_to(page, page.get_by_role("radio", name="txt"), "ArrowRight")
    enter("Size", "300")
    activate("button", "Add a damage")
    expect(field(page, "Damage 1")).to_be_focused()
    page.keyboard.type("append")
    enter("Bytes", "100")
    activate("button", "Generate")
    expect(result(page)).to_contain_text("wrote 1 file")
    tab_to(page, page.get_by_role("link", name="Audit"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Audit")).to_be_focused()
    enter("File", "fixtures-1/files_0001.txt")
    enter("Program", "cat {}")
    enter("Cases", "20\n")
    expect(result(page)).to_be_focused()
    activate("link", "Open the report")
    expect(page.frame_locator("iframe").get_by_text("FAIL", exact=True).first).to_be_visible()


def registries(page: Page) -> None:
    def declared(name: str) -> list:
        return json.loads(Path(f"../{name}.json").read_text())

    def label(parameter: dict) -> str:
        return re.sub("[-_]", " ", parameter["name"]).capitalize()

    def shown(selector: str) -> list[str]:
        return page.locator(selector).all_inner_texts()

    assert shown("[data-flags='--format'] label") == [format["name"] for format in declared("formats")]
    for format in declared("formats"):
        page.get_by_role("radio", name=format["name"], exact=True).check()
        assert shown("[data-flags='--set'] label") == [label(setting) for setting in format["settings"]]
    choose(page, "pdf")
    assert [field(page, "Pages").get_attribute(bound) for bound in ["min", "max"]] == ["1", "5000"]

    add_damage(page, "bit")
    damages = [damage for damage in declared("damage") if damage["edits_one_file"]]
    assert shown(".chain option") == [damage["name"] for damage in damages]
    for damage in damages:
        field(page, "Damage 1").select_option(damage["name"])
        assert shown(".chain label") == [label(parameter) for parameter in damage["parameters"]]
        for parameter in damage["parameters"]:
            for end in parameter.keys() & {"min", "max"}:
                assert field(page, label(parameter)).get_attribute(end) == str(parameter[end])

    field(page, "Damage 1").select_option("zero-head")
    field(page, "Bytes").fill("3")
    press(page, "Generate")
    expect(page.get_by_text("Bytes: Value must be greater than or equal to 4")).to_be_visible()
    field(page, "Bytes").fill("4")
    field(page, "Size").fill("10")
    expect(preview(page)).to_contain_text("cannot")
    field(page, "Save to").fill("../away")
    expect(page.get_by_text("../away leads outside")).to_be_visible()
    choose(page, "zip")
    field(page, "Member").fill("2")
    expect(command(page)).to_contain_text("--damage zero-head:bytes=4,member=2")
    choose(page, "Use a preset")
    assert shown("[data-flags='--preset'] b") == [preset["name"] for preset in declared("preset")]


def recipes(page: Page) -> None:
    choose(page, "Use a preset")
    for label, value in {"Limit": "2kb", "Spread": "1B", "Format": "txt"}.items():
        field(page, label).fill(value)
    generate(page, "fixtures-1")

    choose(page, "Describe files")
    choose(page, "csv")
    field(page, "Delimiter").select_option("tab")
    field(page, "Seed").fill(str(2**64 - 1))
    add_damage(page, "truncate", Missing="10")
    expect(command(page)).to_contain_text("missing=10")
    line = command(page).inner_text()
    page.get_by_text("Save as a recipe").click()
    field(page, "Recipe file").fill("csv.yaml")
    press(page, "Save recipe")
    expect(page.get_by_text("scathe generate csv.yaml")).to_be_visible()

    page.evaluate("sessionStorage.clear()")
    page.reload()
    choose(page, "Load a recipe")
    field(page, "Recipe").fill("csv.yaml")
    press(page, "Open in the form")
    expect(command(page)).to_have_text(line.replace(" --out", " --id files --out"))
    generate(page, "fixtures-2")

    choose(page, "Load a recipe")
    field(page, "Recipe").fill("grouped.yaml")
    expect(field(page, "Text")).to_have_value(re.compile("# keep me"))
    press(page, "Open in the form")
    expect(page.get_by_text("The form cannot hold all")).to_be_visible()
    field(page, "Text").fill(field(page, "Text").input_value().replace("100", "200"))
    expect(page.get_by_text("Save the recipe first")).to_be_visible()
    press(page, "Save recipe")
    expect(preview(page)).to_contain_text("1 file, 200 B")
    generate(page, "edited")


def cancel(page: Page) -> None:
    # Slow to encode, so that the run lasts without filling the disk.
    choose(page, "jxl")
    field(page, "Count").fill("2048")
    press(page, "Generate")
    expect(page.get_by_text(re.compile(r"[KM]B of 40\.0 MB"))).to_be_visible()
    page.reload()
    press(page, "Cancel")
    expect(result(page)).to_contain_text("Cancelled")


def audit(page: Page) -> None:
    follow(page, "Audit")
    field(page, "File").fill("<img src=x>.txt")
    field(page, "Program").fill("sh reader.sh {}")
    for heading in ["Choosing the cases", "Running the program", "This run"]:
        page.get_by_text(heading, exact=True).click()
    field(page, "Every").select_option("byte")
    field(page, "Timeout").fill("5m")
    field(page, "Jobs").fill("1")
    line = "scathe audit '<img src=x>.txt' --every byte --timeout 5m --jobs 1 -- sh reader.sh {}"
    expect(command(page)).to_have_text(line)
    press(page, "Run audit")
    expect(page.get_by_text("3 of 8 cases")).to_be_visible()
    press(page, "Cancel")
    expect(result(page).get_by_role("link", name="Go on with it")).to_be_visible()

    Path("../go").touch()
    follow(page, "Evidence")
    page.get_by_role("link", name="unfinished").click()
    expect(page.get_by_text("This evidence runs sh reader.sh {}")).to_be_visible()
    press(page, "Run evaluate")
    follow(page, "Open the report")
    expect(command(page)).to_have_text("scathe report scathe.out/audit-1 --format html")
    report = page.frame_locator("iframe")
    expect(report.get_by_role("heading", level=1)).to_contain_text("<img src=x>.txt")
    expect(page.locator("iframe")).to_have_attribute("sandbox", "allow-top-navigation-by-user-activation")
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None
    assert not too_wide(page)

    summary = Path("scathe.out/audit-1/summary.json")
    sealed = summary.read_text()
    summary.write_text(sealed.replace("FAIL", "PASS"))
    follow(page, "All evidence")
    page.get_by_role("link", name="unreadable").click()
    expect(page.get_by_text(re.compile("summary.json: does not match the seal"))).to_be_visible()
    summary.write_text(sealed)


def check(page: Page) -> None:
    choose(page, "png")
    add_damage(page, "zero-head")
    generate(page, "fixtures-1")
    follow(page, "Check a program with these files")
    field(page, "Program").fill("true {}")
    expect(command(page)).to_have_text("scathe check fixtures-1/manifest.json -- true {}")
    press(page, "Run check")
    expect(verdict(page)).to_contain_text("FAIL")
    expect(result(page)).to_contain_text("wrongly_accepted")
    follow(page, "Open the report")
    expect(command(page)).to_have_text("scathe report scathe.out/check-1 --format html")


def every_screen(page: Page) -> dict[str, list[str]]:
    """The flags that have a field. Each screen must show its command, name its inputs and fit a phone."""
    offered: dict[str, list[str]] = {}

    def inspect(name: str) -> None:
        expect(command(page)).to_contain_text(f"scathe {name}")
        page.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")
        inputs = page.locator("input, select, textarea").evaluate_all(
            "all => all.filter(input => !input.labels.length && !input.ariaLabel).map(e => e.outerHTML)"
        )
        flags = page.locator("[data-flags]").evaluate_all(
            "all => all.flatMap(e => e.dataset.flags.split(' '))"
        )
        assert not inputs, f"{name} has inputs without a name: {inputs}"
        assert not too_wide(page), f"{name} is too wide for a phone"
        offered.setdefault(name, []).extend(flags)

    for source in ["Describe files", "Use a preset", "Load a recipe"]:
        choose(page, source)
        inspect("generate")
    for tab in ["Check", "Audit", "Durability"]:
        follow(page, tab)
        inspect(tab.lower())
    follow(page, "Evidence")
    inspect("report")
    follow(page, "More")
    expect(command(page)).to_have_text("scathe --help")
    for name in page.locator(".commands b").all_inner_texts():
        page.locator(".commands b").get_by_text(name, exact=True).click()
        inspect(name)
        page.go_back()
    return offered


def misbehave(page: Page) -> list[str]:
    page.evaluate("document.body.style.width = '900px'; setTimeout(() => document.body.innerHTML = '<b>')")
    while not troubles:
        page.wait_for_timeout(50)
    noticed = troubles + ["too wide"] * too_wide(page)
    troubles.clear()
    return noticed
