"""Fixtures for the tests that look at a page in a real browser."""

import shutil

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")


# Not for the whole session: while Playwright is open, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="needs the `browser` extra")
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip(f"needs one of {', '.join(BROWSERS)} on PATH")
    with sync_api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A Playwright page. A script error, or a request that leaves this machine, fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(30_000)
    faults = []

    def refuse(route):
        faults.append(f"request for {route.request.url}")
        route.abort()

    def is_remote(url):
        return not url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:"))

    def log(message):
        if message.type == "error":
            faults.append(f"{message.text} at {message.location['url']}")

    context.route(is_remote, refuse)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", log)
    yield page
    context.close()
    assert faults == []
