"""A headless Chromium that opens reports from files, for the tests and the page's benchmark."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
_OFFLINE_FLAGS = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync"""


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE_FLAGS.split())


def wait_until_rendered(page):
    # Pending scroll and history events are dispatched before the second frame.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.wait_for_selector("body[aria-busy=false]")


def open_file(page, path, fragment=""):
    page.goto(Path(path).resolve().as_uri() + fragment)
    wait_until_rendered(page)


def select_options(page, **values_by_menu):
    for menu, value in values_by_menu.items():
        page.select_option(f"#{menu}", value)
        wait_until_rendered(page)
