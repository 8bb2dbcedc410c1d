"""Opens each page in headless Chromium, wide and then narrow, and prints what happened as JSON."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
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


with sync_playwright() as playwright:
    chromium = shutil.which("chromium") or sys.exit("no chromium on PATH; run scripts/install-test-tools")
    with playwright.chromium.launch(executable_path=chromium, args=FLAGS) as launched:
        print(json.dumps([visit(launched, Path(name)) for name in sys.argv[1:]]))
