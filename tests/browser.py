"""Where the tests and the screenshots get a real browser."""

import os
import shutil


def find_chromium():
    names = [os.environ.get("CHROMIUM"), "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def open_browser():
    """For a fixture to yield from."""
    import pytest

    sync_api = pytest.importorskip("playwright.sync_api", reason="browser tests need `pip install playwright`")
    if not find_chromium():
        pytest.skip("browser tests need Chromium, on PATH or in $CHROMIUM (Debian: chromium-headless-shell)")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())
