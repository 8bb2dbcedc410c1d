"""A form takes what a newcomer types. Each scenario starts in an empty folder."""

from pathlib import Path

from driving import (
    add_damage,
    answer_dialog,
    command,
    field,
    fill,
    follow,
    generate,
    go,
    press,
    result,
    scathe,
    unfold,
    verdict,
)
from playwright.sync_api import Page, expect
from results import assert_no_secret_shows

SERVER = """import http.server, os, sys
os.chdir(sys.argv[1])
http.server.HTTPServer(("127.0.0.1", int(sys.argv[2])), http.server.SimpleHTTPRequestHandler).serve_forever()
"""


def secrets(page: Page) -> None:
    go(page, "check?manifest=m.json")
    unfold(page, "Uploading to a server")
    url, header = field(page, "URL"), field(page, "Header")
    url.fill("http://127.0.0.1:1/?key=s3cret")
    header.press_sequentially("X-Key: s3")
    expect(header).to_have_attribute("type", "password")
    header.press_sequentially("cret")
    expect(header).to_have_value("X-Key: s3cret")
    expect(url).to_have_attribute("type", "password")
    url.focus()
    expect(url).to_have_attribute("type", "text")
    header.fill("Accept: text/plain")
    expect(header).to_have_attribute("type", "text")

    for label in ["Header", "Form"]:
        for token in ["sk-s3cret", "-s3cret", "s3cret==", "s3cret and more"]:
            field(page, label).fill("")
            expect(page.get_by_text("needs a name and a value")).to_be_hidden()
            field(page, label).fill(token)
            expect(page.get_by_text(f"{label} needs a name and a value")).to_be_visible()
            expect(field(page, label)).to_have_attribute("type", "password")
            assert_no_secret_shows(page)
        field(page, label).fill("")


def own_file_as_recipe(page: Page) -> None:
    def save(name: str) -> None:
        field(page, "Recipe file").fill(name)
        press(page, "Save recipe")

    Path("sets").mkdir()
    Path("own.txt").write_text("my own words\n")
    Path("sets/own.txt").write_text("another file\n")
    field(page, "Choose by").select_option("Your own file")
    field(page, "From").fill("own.txt")
    add_damage(page, "bit")
    generate(page, "fixtures-1")
    unfold(page, "Save as a recipe")
    for index, name in enumerate(["sets/r.yaml", "new/deep/r.yaml", "~/r.yaml"]):
        save(name)
        expect(page.get_by_text("Saved.")).to_contain_text(name.lstrip("~"))
        scathe(f"generate {name.removeprefix('~/')} --out again-{index}")
        made = [Path(folder, "files_0001.txt").read_bytes() for folder in ["fixtures-1", f"again-{index}"]]
        assert made[0] == made[1]

    saved = Path("r.yaml").read_text()
    field(page, "Seed").fill("5")
    with answer_dialog(page, "r.yaml exists. Replace it?", accept=False):
        save("r.yaml")
    # A number that the browser cannot read reaches no command.
    field(page, "At").press_sequentially("1e")
    save("faulty.yaml")
    expect(page.get_by_text("Not saved: the form has an error")).to_be_visible()
    assert Path("r.yaml").read_text() == saved and not Path("faulty.yaml").exists()


def break_a_folder(page: Page) -> None:
    Path("store").mkdir()
    for name in ["a,1%", "b"]:
        Path("store", name).write_text(name)
    go(page, "break?file=store&out=broken")
    add_damage(page, "bit")
    add_damage(page, "truncate")
    add_damage(page, "swap-files", **{"File in the folder": "a,1%", "Swap with": "b"})
    page.get_by_role("button", name="Remove damage 1").dblclick()
    expect(page.locator(".chain > li")).to_have_count(2)
    press(page, "Remove damage 1")
    expect(command(page)).to_contain_text("swap-files:file=a%2C1%25,with=b")
    page.reload()
    expect(field(page, "File in the folder")).to_have_value("a,1%")
    press(page, "Run break")
    expect(verdict(page)).to_have_text("Done")
    assert Path("broken/b").read_text() == "a,1%"


def mutate_with_files_at_home(page: Page) -> None:
    Path("rows.jsonl").write_text('{"a": 1}\n')
    Path("validate.py").write_text("import json\ndef check(path):\n    json.load(open(path))['a']\n")
    go(page, "mutate?captures=rows.jsonl")
    expect(field(page, "Schema")).to_be_visible()
    press(page, "Run mutate")
    expect(result(page)).to_contain_text("Python set to validate.py:check")
    field(page, "Python").fill("rules:check")
    press(page, "Run mutate")
    expect(result(page)).to_contain_text("give its path, as in folder/rules.py:check")
    field(page, "Python").fill("~/validate.py:check")
    press(page, "Run mutate")
    expect(verdict(page)).to_contain_text("FAIL")
    field(page, "Profile").fill("~/p.yaml")
    expect(command(page)).to_contain_text(f"--profile {Path.cwd()}/p.yaml")


def downloads_and_servers(page: Page) -> None:
    """Only fields that are in view at first are used."""
    Path("store").mkdir()
    Path("store/rows").write_text("old rows\n" * 20)
    Path("serve.py").write_text(SERVER)
    follow(page, "Audit")
    field(page, "Make downloads fail").check()
    expect(field(page, "Program")).to_have_attribute("placeholder", "such as: curl -fsS {}")
    fill(page, {"File": "store/rows", "Program": "sh -c 'curl -s $0; true' {}", "Cases": "6"})
    press(page, "Run audit")
    expect(verdict(page)).to_contain_text("FAIL")

    field(page, "Make downloads fail").uncheck()
    fill(page, {"File": "store", "Serve": "python3 ~/serve.py {} {port}", "Cases": "2", "Save to": "served"})
    field(page, "Program").fill("curl -fsS http://127.0.0.1:{port}/rows")
    press(page, "Run audit")
    expect(result(page)).to_contain_text("--out served")
    expect(verdict(page)).to_contain_text("FAIL")

    follow(page, "Durability")
    expect(page.get_by_text("The program that writes")).to_be_visible()
    fill(page, {"Folder": "store", "Program": "sh -c 'echo new > $0/rows' {}", "Read": "cat {}/rows"})
    expect(field(page, "Serve")).to_be_visible()
    press(page, "Run durability")
    expect(verdict(page)).to_contain_text("FAIL")
