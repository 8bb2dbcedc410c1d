"""Opens a comparison at two widths, and prints as JSON what a reader of its first table can see."""

import json
import sys
from pathlib import Path

from chromium import chromium

SEEN = """scroll => {
    const isOnTop = (cell, x) => {
        const box = cell.getBoundingClientRect();
        return [0.1, 0.5, 0.8].every(
            share => cell.contains(document.elementFromPoint(x(box), box.top + share * box.height))
        );
    };
    const isWhole = cell => isOnTop(cell, box => box.left + 2) && isOnTop(cell, box => box.right - 2);
    const rows = [...scroll.querySelectorAll('tbody tr')];
    scroll.scrollIntoView();
    const showsRates = () => rows.every(row => isWhole(row.cells[0]) && isWhole(row.cells[1]));
    const rates = [0, 80, scroll.scrollWidth].every(left => (scroll.scrollLeft = left, showsRates()));
    const last = rows.every(row => isWhole(row.lastElementChild));
    return {rates, last, fits: scroll.scrollWidth <= scroll.clientWidth};
}"""

with chromium() as browser:
    page = browser.new_page()
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    seen = {"text": page.inner_text("body")}
    for width in [1280, 390]:
        page.set_viewport_size({"width": width, "height": 900})
        seen[str(width)] = page.locator(".scroll").first.evaluate(SEEN)
    print(json.dumps(seen))
