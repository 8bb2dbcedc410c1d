"""Headless Chromium from PATH, kept off the network."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium") or sys.exit("no chromium on PATH; run scripts/install-test-tools")
    with sync_playwright() as playwright:
        with playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
            yield browser
