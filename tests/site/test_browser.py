"""The built site, in a real browser."""

import functools
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.xdist_group("site")


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    pytest.importorskip("mkdocs")
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    handler = functools.partial(QuietHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def products_shown(page):
    text = page.inner_text("article")
    return [name for name in ("Atlas A2", "Atlas A3", "Ascend 950PR") if name in text]


def test_the_selector_hides_other_products_and_is_remembered(site, page):
    page.goto(f"{site}/api/vector/add/")
    assert products_shown(page) == ["Atlas A2", "Atlas A3", "Ascend 950PR"]
    page.get_by_label("Product", exact=True).select_option("950")
    assert products_shown(page) == ["Ascend 950PR"]
    page.goto(f"{site}/api/vector/mul/")
    assert products_shown(page) == ["Ascend 950PR"]
    assert "Constraints" in page.inner_text("article")
    page.get_by_label("Product", exact=True).select_option("")
    assert len(products_shown(page)) == 3


def test_search_finds_a_page(site, page):
    page.goto(site)
    page.wait_for_function(
        "document.querySelector('.md-search-result__meta').textContent.includes('Type')"
    )
    page.locator(".md-search__input").press_sequentially("bank conflicts")
    page.locator(".md-search-result__link[href*='operator_practice/bank_conflicts']").first.click()
    page.wait_for_url("**/operator_practice/bank_conflicts/**")
    assert page.inner_text("h1").startswith("Bank conflicts")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_needs_no_sideways_scrolling_and_gets_its_images(scheme, site, page):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{site}/programming_guide/hardware/")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.get_by_label("Product", exact=True).is_visible()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    expected = {"light": "default", "dark": "slate"}[scheme]
    assert page.get_attribute("body", "data-md-color-scheme") == expected
