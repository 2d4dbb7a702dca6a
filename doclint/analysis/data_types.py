"""The data types that an API page gives, product by product."""

import re

from doclint.analysis.products import support_lines, tag_at, tags_of, values_named
from doclint.config.schema import Config
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names

TYPE = re.compile(
    r"(?<![A-Za-z0-9_])(?:[a-z][a-z0-9_]*_t|half|float|double|bool|complex\d+|b(?:8|16|32|64))"
    r"(?![A-Za-z0-9_])"
)


def supported_products(page: Page, config: Config) -> set[str]:
    return {
        value for line in support_lines(page, config) if line.supported for value in line.values
    }


def type_passages(page: Page, config: Config) -> list[tuple[int, frozenset[str], str]]:
    """Each passage of Data Types: its start, the products that it is for, if any, and its text."""
    found = []
    for _, section in page.sections(heading_names(config.headings.data_types)):
        at = section.start
        while at < section.end:
            start, at = at, min(page.passage(at).end, section.end)
            if text := page.plain(start, at):
                first = page.prose.find(text[0], start, at)
                tag = tag_at(tags_of(page), max(first, start))
                products = values_named(text, config) or frozenset(tag.values if tag else ())
                found.append((start, products, text))
    return found
