"""The generated pages say what the code does today."""

from tools.doclint_reference import ROOT, pages


def test_the_reference_pages_are_current():
    stale = [path for path, text in pages().items() if (ROOT / path).read_text("utf-8") != text]
    assert stale == [], "run python tools/doclint_reference.py"
