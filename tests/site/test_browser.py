"""The built site, in a real browser."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
GLOSSARY = "programming_guide/appendix/glossary"

pytestmark = pytest.mark.xdist_group("site")

FIRST_THREE = """async (queries) => {
    const input = document.querySelector(".md-search__input"), found = [];
    for (const query of queries) {
        input.value = query;
        input.dispatchEvent(new Event("input"));
        await new Promise((resolve) => queueMicrotask(() => queueMicrotask(resolve)));
        const links = document.querySelectorAll(".md-search-result__item > a");
        found.push([...links].slice(0, 3).map((link) => link.pathname));
    }
    return found;
}"""
INK_AND_PAPER = """(image) => {
    const canvas = new OffscreenCanvas(2, 1).getContext("2d");
    const page = getComputedStyle(document.body).backgroundColor;
    return fetch(image.src).then((reply) => reply.text()).then((svg) => {
        canvas.fillStyle = page;
        canvas.fillRect(0, 0, 2, 1);
        canvas.filter = getComputedStyle(image).filter;
        const ink = /<svg[^>]* fill="(#.*?)"/, paper = /<rect width="100%"[^>]* fill="(#.*?)"/;
        [ink, paper].forEach((colour, x) => {
            canvas.fillStyle = colour.exec(svg)?.[1] ?? "transparent";
            canvas.fillRect(x, 0, 1, 1);
        });
        return [0, 1].map((x) => [...canvas.getImageData(x, 0, 1, 1).data].slice(0, 3));
    });
}"""


def luminance(colour):
    """As WCAG 2 defines it."""
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def open_search(site, page):
    page.goto(site)
    page.wait_for_function(
        "document.querySelector('.md-search-result__meta').textContent.includes('Type')"
    )
    return page.locator(".md-search__input")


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
    open_search(site, page).press_sequentially("bank conflicts")
    page.locator(".md-search-result__link[href*='operator_practice/bank_conflicts']").first.click()
    page.wait_for_url("**/operator_practice/bank_conflicts/**")
    assert page.inner_text("h1").startswith("Bank conflicts")


def test_search_has_the_page_of_every_public_name_in_its_first_three(site, page):
    search = open_search(site, page)
    search.press_sequentially("SetFlag")
    page.wait_for_selector(".name-results a[href*='api/sync/flags']")
    pages = {}
    listed = re.findall(r"\[`([^`]+)`\]\(([^#)]+)\.md", (DOCS / "api/names.md").read_text("utf-8"))
    for name, path in listed:
        for query in (name, re.split(r"\.|::", name)[-1]):
            pages.setdefault(query, set()).add(f"/api/{path}/")
    assert {"ReduceSum", "wait_flag", "get_block_idx", "GetBlockIdx"} <= pages.keys()
    found = dict(zip(pages, page.evaluate(FIRST_THREE, list(pages)), strict=True))
    # A method's bare name, such as Init, may have more than three pages.
    missed = [q for q, right in pages.items() if len(right & {*found[q]}) < min(len(right), 3)]
    assert missed == []
    search.fill("")
    search.press_sequentially("AscendC::BlockReduceSum<float>")
    page.wait_for_selector(".name-results a[href*='block_reduce']")
    search.press("Enter")
    page.wait_for_url("**/api/vector/block_reduce/**")


def test_a_glossary_link_marks_its_row_and_cross_references_are_links(site, page):
    page.goto(f"{site}/programming_guide/hardware/")
    page.locator("article a[href$='glossary/#mte2']").click()
    page.wait_for_url("**/glossary/#mte2")
    row = page.locator("tr:has(#mte2)")
    # The theme fades a row's colour in, and two readings during that would differ.
    row.evaluate("row => Promise.allSettled(row.getAnimations().map(each => each.finished))")
    colours = page.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => getComputedStyle(row).backgroundColor)"
    )
    assert colours.count(row.evaluate("row => getComputedStyle(row).backgroundColor")) == 1
    assert page.locator(".md-header").bounding_box()["height"] < row.bounding_box()["y"] < 400
    assert re.findall(r"\b[Ss]ee (?!\[)\w+", (DOCS / f"{GLOSSARY}.md").read_text("utf-8")) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_diagram_is_legible_on_a_phone(scheme, site, page):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{site}/programming_guide/hardware/")
    diagram = page.locator("article img[src$='core_2201.svg']")
    colours = [[part / 255 for part in colour] for colour in diagram.evaluate(INK_AND_PAPER)]
    darker, lighter = sorted(map(luminance, colours))
    assert (lighter + 0.05) / (darker + 0.05) >= 7
    diagram.click()
    full = page.locator("dialog[open] img")
    assert full.bounding_box()["width"] == diagram.evaluate("image => image.naturalWidth") > 390
    page.keyboard.press("Escape")
    assert not full.is_visible()
    page.set_viewport_size({"width": 1280, "height": 700})
    page.get_by_text("Show at full size").first.wait_for(state="hidden")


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
