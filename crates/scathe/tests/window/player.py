"""Plays scenarios in one tab of Chromium, since opening another costs more than most of them do.

Each line of stdin names a function, a window and its folder. Each line of stdout says how that ended.
"""

import importlib
import json
import os
import sys
import traceback

from chromium import chromium
from driving import PATIENCE_MS, command, troubles
from playwright.sync_api import Browser, ConsoleMessage, Page, Request, expect


def note(message: ConsoleMessage) -> None:
    # Chromium logs each refusal, which the page is there to show.
    if "status of 400" not in message.text and "status of 409" not in message.text:
        troubles.append(message.text)


def open_tab(browser: Browser) -> Page:
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE_MS)
    context.on("console", note)
    context.on("weberror", lambda error: troubles.append(error.error.message))
    return context.new_page()


def play(page: Page, scenario: str, address: str, folder: str) -> object:
    def note_request(request: Request) -> None:
        if not request.url.startswith(address.split("?")[0]):
            troubles.append(request.url)

    module, function = scenario.split(".")
    os.chdir(folder)
    troubles.clear()
    page.on("request", note_request)
    page.goto(address)
    expect(command(page)).to_contain_text("scathe generate")
    returned = getattr(importlib.import_module(module), function)(page)
    assert not troubles, troubles
    # The page must not outlive its window, or it would report that to the next scenario.
    page.goto("about:blank")
    page.remove_listener("request", note_request)
    return returned


def main() -> None:
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        page = open_tab(browser)
        for line in sys.stdin:
            try:
                ending = {"returned": play(page, **json.loads(line))}
            except Exception:
                ending = {"error": f"{traceback.format_exc()}\n{troubles}"}
                page.context.close()
                page = open_tab(browser)
            print(json.dumps(ending), flush=True)


if __name__ == "__main__":
    main()
