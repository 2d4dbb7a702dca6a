"""Each figure in the README is one that the page beside it gives."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
ROWS = re.findall(r"(?m)^\|[^|]+\|([^|]+)\| \[.*\]\((docs/[^)#]+).*\|$", README)
FIGURE = re.compile(r"\d[\d,.]* of \d+|\d[\d,.]*(?:%| s\b| times)")


def test_the_table_is_there():
    assert len(ROWS) >= 4


@pytest.mark.parametrize(("result", "page"), ROWS, ids=[Path(page).stem for _, page in ROWS])
def test_a_figure_stands_on_its_page(result, page):
    text = " ".join((ROOT / page).read_text(encoding="utf-8").split())
    figures = FIGURE.findall(result)
    assert figures
    assert not re.search(r"\d", FIGURE.sub("", result)), "a number that is not checked"
    assert [f for f in figures if not re.search(rf"(?<![\d.]){re.escape(f)}(?!\d)", text)] == []
