"""Opens each page in headless Chromium, wide and then narrow, and prints what happened as JSON."""

import json
import sys
from pathlib import Path

from chromium import chromium
from playwright.sync_api import Browser

FILLS = """[...document.querySelectorAll('.key .swatch')].map(swatch => {
    const style = getComputedStyle(swatch);
    return [style.backgroundColor, style.backgroundImage];
})"""


def visit(browser: Browser, path: Path) -> dict[str, object]:
    errors: list[str] = []
    requests: list[str] = []
    page, address = browser.new_page(), path.resolve().as_uri()
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    closed = page.inner_text("body")
    for summary in page.locator(".finding > summary:visible").all()[:2]:
        summary.click()
    opened = page.inner_text("body")
    page.set_viewport_size({"width": 360, "height": 740})
    return {
        "errors": errors,
        "requests": [url for url in requests if url != address],
        "scripts": page.locator("script").count(),
        "closed": closed,
        "opened": opened,
        "tiles": page.locator(".tile").all_inner_texts(),
        "fills": page.evaluate(FILLS),
        "overflows": page.evaluate("document.documentElement.scrollWidth > innerWidth"),
    }


with chromium() as launched:
    print(json.dumps([visit(launched, Path(name)) for name in sys.argv[1:]]))
