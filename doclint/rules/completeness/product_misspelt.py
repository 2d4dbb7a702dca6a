import re
from collections.abc import Iterator
from functools import cache, lru_cache

from doclint.analysis.products import product_names
from doclint.config.schema import Config
from doclint.errors import nearest
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

# Shorter names differ from each other by a character, so a near miss says nothing.
_SHORTEST = 12
_WINDOW = 80


class ProductMisspelt(Rule):
    """The text names something that is nearly, but not quite, a product.

    Spaces in a name are optional.
    """

    name = "product-misspelt"
    clause = "DOC-COMP-03"
    why = "A search for the product misses the place, and so do the other product rules."
    remedy = "Use the product's name, or add this spelling under `products`."
    blind_spot = "A slip in the name's first word, and names of fewer than twelve characters."
    example = Example(
        "docs/notes.md",
        failing="It runs on Atlas 200/500 A2 inference products.",
        passing="It runs on Atlas 200I/500 A2 inference products.",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for brand in _brands(config).finditer(page.prose):
            at = brand.start()
            if product_names(config).starts_at(page.prose, at) or page.in_code(at):
                continue
            if close := _resembling(page.plain(at, at + _WINDOW), config):
                yield problem(page, at, f"no product is spelt like this; is it '{close}'?", close)


@cache
def _long_names(config: Config) -> dict[str, str]:
    names = (name for names in config.products.values() for name in names)
    return {name.replace(" ", ""): name for name in names if len(name) >= _SHORTEST and " " in name}


@cache
def _brands(config: Config) -> re.Pattern[str]:
    brands = sorted({name.split()[0] for name in _long_names(config).values()})
    return re.compile("|".join(map(re.escape, brands)) or "(?!)")


@lru_cache(maxsize=256)
def _resembling(text: str, config: Config) -> str | None:
    text = text.replace(" ", "")
    for squeezed, name in _long_names(config).items():
        # A name that is only cut short, as in "Ascend 950", is a family and no slip.
        ends_alike = squeezed[-2:] in text[len(squeezed) - 4 : len(squeezed) + 2]
        if ends_alike and nearest(text[: len(squeezed)], [squeezed], likeness=0.9):
            return name
    return None
