"""The selector, the tabs, the copy button and formulas, on pages that hold every case."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.xdist_group("site")

TABS = """
=== "C++"

    In C++.

=== "Python"

    In Python.

Between.

=== "2201"

    Old core.

=== "3510"

    New core.

After.
"""
PRODUCTS = """# Products

## Registers

### Loads

<!-- npu="950" id1 -->
Only the new core has them.
<!-- end id1 -->

## Types

- All take half.
- <!-- npu="950" id2 -->One takes FP8.<!-- end id2 -->

<!-- npu="A3,910b" id3 -->
| Old | Banks |
|---|---|
| UB | 48 |
<!-- end id3 -->

[Next](tabs.md)
"""
CODE = r"""# Code

```console
$ echo one \
    two
one two
$ echo '$ three'
3 > 2
```

```pycon
>>> for n in (1, 2):
...     print(n)
1
2
>>> print("...")
...
```

```python
print("$ four")
```

It costs $5 or $6, and `$HOME` or `$PATH` is code. A tile takes $t_a * t_b * \{n\} < 8$.

$$
\left\lceil \frac{n}{8} \right\rceil \cdot \text{a long name} + \text{another long name}
+ \text{a third one}
$$
"""
PAGES = {"index.md": PRODUCTS + TABS, "tabs.md": f"# Tabs\n{TABS * 2}", "code.md": CODE}


def choose(page, product):
    page.get_by_label("Product", exact=True).select_option(product)


def shown(page, *texts):
    visible = page.inner_text("article")
    return [text for text in texts if text in visible]


def test_the_selector_leaves_no_empty_heading_or_item(small_site, page):
    page.goto(small_site)
    choose(page, "910b")
    assert shown(page, "Registers", "Loads", "Types", "FP8", "Banks") == ["Types", "Banks"]
    assert page.locator("article li:visible").count() == 1
    assert page.inner_text(".md-sidebar--secondary ul").split() == ["Types"]
    choose(page, "950")
    assert shown(page, "Registers", "Loads", "FP8", "Banks") == ["Registers", "Loads", "FP8"]


def test_the_selector_opens_the_tabs_of_its_architecture(small_site, page):
    page.goto(small_site)
    choose(page, "950")
    assert shown(page, "Old core", "New core") == ["New core"]
    page.click("article >> text=Next")
    assert shown(page, "Old core", "New core") == ["New core"]
    page.click("label:has-text('2201')")
    page.reload()
    assert shown(page, "Old core", "New core") == ["New core"]


@pytest.mark.parametrize("is_kept_in_memory", [False, True])
def test_after_back_the_selector_and_the_page_agree(is_kept_in_memory, small_site, page):
    page.goto(small_site)
    choose(page, "950")
    if is_kept_in_memory:  # Playwright turns that cache off, so this does what it would.
        page.evaluate("localStorage['ascendkit.product'] = 'A3'")
        page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    else:
        page.click("article >> text=Next")
        choose(page, "A3")
        page.go_back()
    page.wait_for_selector("text=Old core")
    assert page.get_by_label("Product", exact=True).input_value() == "A3"
    assert shown(page, "FP8", "Banks", "New core") == ["Banks"]


def test_the_language_tabs_are_linked_and_remembered(small_site, page):
    page.goto(f"{small_site}/tabs/")
    page.locator("label:has-text('Python')").first.click()
    assert page.inner_text("article").count("In Python") == 2
    page.goto(small_site)
    page.wait_for_selector("text=In Python")
    assert shown(page, "In C++") == []


@pytest.mark.parametrize(
    ("block", "program", "printed"),
    [
        (0, "sh", "one two\n$ three\n"),
        (1, sys.executable, "1\n2\n...\n"),
        (2, sys.executable, "$ four\n"),
    ],
)
def test_what_the_button_copies_runs(block, program, printed, small_site, page, tmp_path):
    page.context.grant_permissions(["clipboard-read"])
    page.goto(f"{small_site}/code/")
    page.locator("article button[data-clipboard-target]").nth(block).click()
    copied = page.evaluate("navigator.clipboard.readText()")
    run = subprocess.run([program], input=copied, cwd=tmp_path, capture_output=True, text=True)
    assert (run.stdout, run.stderr, list(tmp_path.iterdir())) == (printed, "", [])


def test_formulas_are_typeset_and_fit_a_phone(small_site, page):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{small_site}/code/")
    assert page.locator("math").first.text_content() == "ta*tb*{n}<8"
    above, below = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert shown(page, "$5 or $6", "$HOME or $PATH", "\\frac") == ["$5 or $6", "$HOME or $PATH"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_misspelt_tex_command_stops_the_build():
    markdown = pytest.importorskip("markdown")
    with pytest.raises(ValueError, match="fracc"):
        markdown.markdown(r"$\fracc{1}{2}$", extensions=["tools.formulas:Formulas"])
