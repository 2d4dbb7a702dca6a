from collections.abc import Iterator

from doclint.analysis.products import support_lines, values_named
from doclint.config.schema import Config
from doclint.errors import nearest
from doclint.page import Page
from doclint.record import Problem
from doclint.rule import Example, Rule, problem


class ProductMisspelt(Rule):
    """A support line names something that is nearly, but not quite, a product.

    A search for the product misses the line, and so do the other product rules.
    """

    name = "product-misspelt"
    clause = "DOC-COMP-03"
    remedy = "Use the product's name, or add this spelling under `products`."
    blind_spot = "Misspelt names outside support lines."
    example = Example("docs/notes.md", "- Kirin X09: supported", "- Kirin X90: supported")

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for start, subject, values, _, _ in support_lines(page, config):
            if values or values_named(subject, config):
                continue
            names = (name for names in config.products.values() for name in names)
            if close := nearest(subject, names, likeness=0.85):
                message = f"'{subject}' is not a product; did you mean '{close}'?"
                yield problem(page, start, message, subject)
