"""The window loses no work, and misstates none. Each scenario starts in an empty folder."""

import json
import re
from pathlib import Path

from driving import (
    add_damage,
    answer_dialog,
    choose,
    command,
    field,
    fill,
    follow,
    generate,
    go,
    press,
    preview,
    result,
    row,
    scathe,
    unfold,
    verdict,
)
from playwright.sync_api import Page, expect

RECIPE = "targets:\n  - id: a\n    format: txt\n    size: 100\n"


def load(page: Page, name: str, text: str) -> None:
    Path(name).write_text(text)
    choose(page, "Load a recipe")
    field(page, "Recipe").fill(name)
    press(page, "Load recipe")
    expect(field(page, "Text")).to_have_value(text)


def folders() -> list[str]:
    return sorted(path.name for path in Path().iterdir() if path.is_dir())


def reload(page: Page) -> None:
    def line_with(words: str) -> str:
        expect(command(page)).to_contain_text(words)
        return command(page).inner_text()

    choose(page, "png")
    field(page, "Choose by").select_option("Range")
    fill(page, {"Size range": "1kb-2kb", "Width": "16"})
    add_damage(page, "truncate", Missing="30")
    files = line_with("missing=30")
    choose(page, "Use a preset")
    choose(page, "upload-validation")
    field(page, "Limit").fill("64kb")
    preset = line_with("--limit 64kb")
    load(page, "r.yaml", RECIPE)
    field(page, "Text").fill(RECIPE + "# not saved")

    Path("a.txt").write_text("words\n")
    gate = Path("../go").resolve()
    go(page, "audit?file=other.txt")
    unfold(page, "Reading the answer")
    unfold(page, "Choosing the cases")
    program = f"sh -c 'until [ -e {gate} ]; do sleep 0.05; done; cat $0' {{}}"
    fill(page, {"File": "a.txt", "Cases": "2", "Program": program, "Ignore": "x", "Ignore 2": "y"})
    page.get_by_role("checkbox", name="bit", exact=True).check()
    audit = line_with("--kinds bit")
    press(page, "Run audit")
    expect(page.get_by_text("0 of 2 cases")).to_be_visible()
    field(page, "Cases").fill("3")
    page.reload()
    expect(page.get_by_text("Running now")).to_be_visible()
    expect(command(page)).to_have_text(audit)
    expect(field(page, "Ignore 2")).to_have_value("y")
    go(page, "evidence")
    row(page, "scathe.out/audit-1").get_by_role("link", name="running").click()
    expect(command(page)).to_have_text(audit)
    gate.touch()
    expect(command(page)).to_have_text(audit.replace("--cases 2", "--cases 3"))
    expect(page.get_by_text("from before the form was changed")).to_be_visible()

    go(page, "generate")
    expect(field(page, "Text")).to_have_value(RECIPE + "# not saved")
    expect(page.get_by_text("Save the recipe first")).to_be_visible()
    choose(page, "Use a preset")
    expect(command(page)).to_have_text(preset)
    choose(page, "Describe files")
    expect(command(page)).to_have_text(files)


def open_in_the_form(page: Page) -> None:
    field(page, "Count").fill("5")
    load(page, "named.yaml", RECIPE + "output: {manifest: list.json}\n")
    press(page, "Open in the form")
    expect(page.get_by_text("such as the manifest's name list.json")).to_be_visible()

    load(page, "r.yaml", "seed: 7\n" + RECIPE)
    with answer_dialog(page, "is filled in", accept=False):
        press(page, "Open in the form")
    choose(page, "Describe files")
    expect(field(page, "Count")).to_have_value("5")
    for typed, seed in [("", "7"), ("9", "9")]:
        choose(page, "Load a recipe")
        field(page, "Seed").fill(typed)
        with answer_dialog(page, "is filled in", accept=True):
            press(page, "Open in the form")
        line = f"scathe generate --format txt --size 100 --id a --out fixtures-1 --seed {seed}"
        expect(command(page)).to_have_text(line)

    Path("own.txt").write_text("my own words\n")
    load(page, "own.yaml", "targets: [{id: a, source: own.txt, damage: [bit]}]\n")
    with answer_dialog(page, "is filled in", accept=True):
        press(page, "Open in the form")
    expect(command(page)).to_contain_text("scathe generate --from own.txt --id a")


def shared_fields(page: Page) -> None:
    choose(page, "png")
    field(page, "Width").fill("32")
    choose(page, "txt")
    expect(command(page)).not_to_contain_text("width")
    choose(page, "bmp")
    expect(command(page)).to_contain_text("--format bmp --size 20kb --out fixtures-1 --set width=32")
    add_damage(page, "zero-head", Bytes="16")
    field(page, "Damage 1").select_option("append-junk")
    expect(command(page)).to_contain_text("append-junk:bytes=16")

    choose(page, "Use a preset")
    field(page, "Limit").fill("64kb")
    choose(page, "text-encoding")
    expect(command(page)).not_to_contain_text("64kb")
    choose(page, "upload-validation")
    expect(command(page)).to_contain_text("--preset upload-validation --limit 64kb")


def saved_recipe(page: Page) -> None:
    choose(page, "txt")
    unfold(page, "Save as a recipe")
    saved = page.get_by_text("Saved.")
    field(page, "Size").fill("100")
    press(page, "Save recipe")
    expect(saved).to_be_visible()
    field(page, "Size").fill("200")
    expect(saved).to_be_hidden()
    with answer_dialog(page, "Replace it?", accept=True):
        press(page, "Save recipe")
    expect(saved).to_be_visible()
    generate(page, "fixtures-1")
    choose(page, "Load a recipe")
    field(page, "Recipe").fill("recipe.yaml")
    expect(preview(page)).to_contain_text("1 file, 200 B")
    generate(page, "fixtures-2")
    generate(page, "fixtures-3")

    field(page, "Save to").fill("mine")
    generate(page, "mine")
    expect(preview(page)).to_contain_text("The last run has written its files there")
    expect(page.locator(".problem:visible")).to_have_count(0)
    press(page, "Generate")
    expect(verdict(page)).to_have_text("Failed")
    result(page).get_by_role("link", name="Remove the earlier files").click()
    press(page, "Run cleanup")
    expect(verdict(page)).to_have_text("Done")
    follow(page, "Make fixtures")
    generate(page, "mine")
    follow(page, "Remove the earlier files")
    expect(command(page)).to_have_text("scathe cleanup mine/manifest.json --yes --with-manifest")
    expect(result(page)).to_be_hidden()


def only_the_recipe_shown(page: Page) -> None:
    Path("r.json").write_text(json.dumps({"targets": [{"id": "unseen", "format": "txt", "size": 100}]}))
    choose(page, "Load a recipe")
    field(page, "Recipe").fill("r.json")
    press(page, "Generate")
    expect(page.get_by_text("Press “Load recipe” first")).to_be_visible()

    load(page, "r.yaml", RECIPE)
    expect(preview(page)).to_contain_text("a_0001.txt")
    Path("r.yaml").write_text(RECIPE.replace("id: a", "id: b"))
    press(page, "Generate")
    expect(page.get_by_text("r.yaml was changed since it was loaded")).to_be_visible()
    assert folders() == []
    press(page, "Load recipe")
    expect(field(page, "Text")).to_have_value(re.compile("id: b"))
    generate(page, "fixtures-1")
    assert Path("fixtures-1/b_0001.txt").exists()


def recipe_fault(page: Page) -> None:
    load(page, "faulty.yaml", RECIPE.replace("100", "large"))
    expect(page.get_by_role("button", name="Line 4")).to_be_in_viewport(ratio=1)
    load(page, "r.yaml", RECIPE)
    editor = field(page, "Text")
    editor.fill("#\n" * 40 + RECIPE.replace("txt", "text2"))
    expect(page.get_by_text("Loaded r.yaml")).to_be_hidden()
    press(page, "Save recipe")
    fault = page.get_by_role("button", name="Line 43")
    expect(fault).to_be_in_viewport(ratio=1)
    assert fault.evaluate("e => e.getBoundingClientRect().bottom + scrollY < innerHeight")
    fault.click()
    assert editor.evaluate("e => e.value.slice(e.selectionStart, e.selectionEnd)") == "    format: text2"
    numbers = page.locator(".line-numbers")
    assert numbers.inner_text().split() == [str(line) for line in range(1, 46)]
    expect(numbers).to_have_js_property("scrollTop", editor.evaluate("e => e.scrollTop"))


def double_click_and_tilde(page: Page) -> None:
    choose(page, "txt")
    page.get_by_role("button", name="Generate", exact=True).hover()
    # The halves of a double click, with the whole run between them.
    for count in [1, 2]:
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(command(page)).to_contain_text("fixtures-2")
    field(page, "Save to").fill("~/fx")
    expect(command(page)).to_contain_text(f"--out {Path.cwd()}/fx")
    assert folders() == ["fixtures-1"]
    generate(page, f"{Path.cwd()}/fx")

    load(page, "r.yaml", RECIPE + "output: {dir: ~/more}\n")
    press(page, "Generate")
    expect(page.get_by_text("cannot use ~/more; write the whole path")).to_be_visible()
    assert folders() == ["fixtures-1", "fx"]


def cleanup_choices(page: Page) -> None:
    for name in ["one", "copy", "two"]:
        scathe(f"generate --format txt --size 100 --out {name}")
    Path("two/files_0001.txt").write_text("edited by hand")
    go(page, "cleanup")
    fill(page, {"Manifest": "one/manifest.json", "Against": "copy"})
    field(page, "Force").check()
    press(page, "Run cleanup")
    expect(result(page)).to_contain_text("would remove")
    # The real run must clean the folder that was listed.
    expect(command(page)).to_have_text("scathe cleanup one/manifest.json --against copy")
    for label in ["Really remove", "Force"]:
        field(page, label).check()
    press(page, "Run cleanup")
    expect(result(page)).to_contain_text("removed 1 file")
    expect(command(page)).to_have_text("scathe cleanup one/manifest.json")
    assert Path("one/files_0001.txt").exists() and not Path("copy/files_0001.txt").exists()

    def choose_the_worst() -> None:
        field(page, "Against").fill("two")
        field(page, "Force").check()
        expect(command(page)).to_contain_text("--against two --force")

    choose_the_worst()
    page.reload()
    expect(command(page)).to_have_text("scathe cleanup one/manifest.json")

    choose_the_worst()
    follow(page, "Make fixtures")
    choose(page, "txt")
    field(page, "Save to").fill("two")
    follow(page, "Remove the earlier files")
    expect(command(page)).to_have_text("scathe cleanup two/manifest.json --yes --with-manifest")
    field(page, "Manifest").fill("one/manifest.json")
    expect(command(page)).to_have_text("scathe cleanup one/manifest.json")
    assert Path("two/files_0001.txt").read_text() == "edited by hand"


def other_destructive_choices(page: Page) -> None:
    Path("r.yaml").write_text("seed:    1\n")
    go(page, "recipe/fmt?recipe=r.yaml")
    field(page, "Write").check()
    press(page, "Run recipe fmt")
    expect(verdict(page)).to_have_text("Done")
    expect(command(page)).to_have_text("scathe recipe fmt r.yaml")
    assert Path("r.yaml").read_text() == "seed: 1\n"

    go(page, "audit?file=r.yaml&baseline=known")
    fill(page, {"Program": "cat {}", "Cases": "3"})
    field(page, "Update baseline").check()
    press(page, "Run audit")
    expect(result(page)).to_contain_text("is now this run")
    expect(field(page, "Update baseline")).not_to_be_checked()
    expect(field(page, "Baseline")).to_have_value("known")
    expect(page.get_by_text("from before the form was changed")).to_be_hidden()
