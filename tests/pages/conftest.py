import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from selenium import webdriver


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        assert not os.environ.get("CI"), "CI installs Chromium"
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def firefox():
    """Through Selenium, since Playwright drives only its own build."""
    browser, driver = shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not (browser and driver):
        pytest.skip("firefox-esr or geckodriver is not installed")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:
        yield firefox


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
