"""Opens each page in headless Chromium, wide and then as a phone, and prints what happened as JSON."""

import json
import sys
from pathlib import Path

from chromium import chromium
from playwright.sync_api import Browser, Page

FILLS = """[...document.querySelectorAll('.key .swatch')].map(swatch => {
    const style = getComputedStyle(swatch);
    return [style.backgroundColor, style.backgroundImage];
})"""

#: How each outcome that heads a column is drawn.
COLUMNS = """Object.fromEntries([...document.querySelectorAll('th .swatch')].map(
    swatch => [swatch.parentElement.innerText, getComputedStyle(swatch).background]
))"""

#: The first verdict on the page, how far down its card ends, and where the findings start.
LEAD = """(() => {
    const badge = document.querySelector('.badge');
    const edge = (selector, side) => document.querySelector(selector)?.getBoundingClientRect()[side];
    return {
        word: badge?.innerText,
        look: badge?.classList[1],
        verdicts: document.querySelectorAll('main > .verdict .badge').length,
        ends: edge('.verdict', 'bottom'),
        findings: edge('.finding', 'top'),
    };
})()"""

#: The words in tables that stand on more than one line.
BROKEN_WORDS = r"""[...document.querySelectorAll('th, td')].flatMap(cell => {
    const texts = [...cell.childNodes].filter(node => node instanceof Text);
    return texts.flatMap(text => [...text.data.matchAll(/\w+/g)].filter(word => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]));
})"""


def open_findings(page: Page) -> int:
    """Opens the first two findings by keyboard. Returns how many are open."""
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator(".finding:not([open]) > summary:focus").count():
            page.keyboard.press("Enter")
        if page.locator(".finding[open]").count() >= min(2, page.locator(".finding").count()):
            break
    return page.locator(".finding[open]").count()


def visit(browser: Browser, path: Path) -> dict[str, object]:
    errors: list[str] = []
    requests: list[str] = []
    page, address = browser.new_page(), path.resolve().as_uri()
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    closed = page.inner_text("body")
    page.set_viewport_size({"width": 360, "height": 740})
    lead = page.evaluate(LEAD)
    opened_by_keys = open_findings(page)
    opened = page.inner_text("body")
    return {
        "errors": errors,
        "requests": [url for url in requests if url != address],
        "scripts": page.locator("script").count(),
        "closed": closed,
        "opened": opened,
        "opened_by_keys": opened_by_keys,
        "lead": lead,
        "tiles": page.locator(".tile").all_inner_texts(),
        "fills": page.evaluate(FILLS),
        "broken_words": page.evaluate(BROKEN_WORDS),
        "groups": page.locator(".finding > summary b").all_text_contents(),
        "columns": page.evaluate(COLUMNS),
        "overflows": page.evaluate("document.documentElement.scrollWidth > innerWidth"),
    }


with chromium() as launched:
    print(json.dumps([visit(launched, Path(name)) for name in sys.argv[1:]]))
