"""The docs' examples use only what the wheel installs.

They run in an empty folder, but under pytest the whole checkout could still be imported.
"""

import re
from pathlib import Path

from doclint.examples.find import find_examples

ROOT = Path(__file__).parents[2]
OF_A_CHECKOUT = re.compile(r"(?:\bfrom|\bimport|-m) +(?:examples|tests|tools|benchmarks)\b")


def test_no_example_imports_what_only_a_checkout_has():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    fences = [
        (page, fence)
        for page in pages
        for example in find_examples(page.read_text("utf-8"), ["cpp"])
        for fence in (example.fence, *example.files)
    ]
    assert len(fences) > 100
    assert {f"{p.name}:{f.line}" for p, f in fences if OF_A_CHECKOUT.search(f.code)} == set()
