from collections.abc import Iterator

from doclint.analysis.products import tags_of
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


class TagUnknownValue(Rule):
    """A product tag names a value that is not under `products`."""

    name = "tag-unknown-value"
    clause = "DOC-COMP-03"
    severity = "error"
    why = "No reader can select that product, so the text is hidden from all who select one."
    remedy = "Use a known value, in its exact case, or add the product to the settings."
    blind_spot = "A known value that is the wrong one."
    example = Example(
        "docs/notes.md",
        failing='<!-- npu="910B" id1 -->\nIt has no registers.\n<!-- end id1 -->',
        passing='<!-- npu="910b" id1 -->\nIt has no registers.\n<!-- end id1 -->',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for pair in tags_of(page).pairs:
            for value in () if pair.damaged else pair.values:
                if value not in config.products:
                    message = f"'{value}' is not one of the products: {', '.join(config.products)}"
                    yield problem(page, pair.opener.start, message, value)
