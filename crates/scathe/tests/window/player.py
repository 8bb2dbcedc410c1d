"""Plays scenarios in one Chromium, which takes longer to start than most of them do.

Each line of stdin names a function, a window and its folder. Each line of stdout says how that ended.
"""

import importlib
import json
import os
import sys
import traceback

from chromium import chromium
from driving import PATIENCE_MS, command, troubles
from playwright.sync_api import Browser, ConsoleMessage, expect


def note(message: ConsoleMessage) -> None:
    # Chromium logs each refusal, which the page is there to show.
    if "status of 400" not in message.text and "status of 409" not in message.text:
        troubles.append(message.text)


def play(browser: Browser, scenario: str, address: str, folder: str) -> object:
    module, function = scenario.split(".")
    origin = address.split("?")[0]
    os.chdir(folder)
    troubles.clear()
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note)
        context.on("weberror", lambda error: troubles.append(error.error.message))
        context.on("request", lambda request: request.url.startswith(origin) or troubles.append(request.url))
        page = context.new_page()
        page.goto(address)
        expect(command(page)).to_contain_text("scathe generate")
        returned = getattr(importlib.import_module(module), function)(page)
    assert not troubles, troubles
    return returned


def main() -> None:
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        for line in sys.stdin:
            try:
                ending = {"returned": play(browser, **json.loads(line))}
            except Exception:
                ending = {"error": f"{traceback.format_exc()}\n{troubles}"}
            print(json.dumps(ending), flush=True)


if __name__ == "__main__":
    main()
