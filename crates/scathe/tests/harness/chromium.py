"""Headless Chromium from PATH, kept off the network."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

# The whole browser draws its own toolbars too, which nearly doubles the cost of a test.
PROGRAM = "chromium-headless-shell"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which(PROGRAM) or sys.exit(f"no {PROGRAM} on PATH; run scripts/install-test-tools")
    with sync_playwright() as playwright:
        with playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
            yield browser
