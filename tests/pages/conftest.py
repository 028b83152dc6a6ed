import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        assert not os.environ.get("CI"), "CI installs Chromium"
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def report(browser, cli, tmp_path):
    """Runs a command with --report, and opens its page."""
    page = browser.new_page()

    def report(*arguments):
        cli(*arguments, "--report", tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield report
    page.close()
