"""A page's product tags, and the lines that say whether a product supports something."""

import re
from bisect import bisect_left
from functools import cache, lru_cache
from typing import NamedTuple

from doclint.config.schema import Config
from doclint.markdown.page import Page
from doclint.markdown.tags import Pair, Tags, scan_tags
from doclint.markdown.terms import Terms, terms

_JOINERS = re.compile(r"[\s/,，、]+|and")


class SupportLine(NamedTuple):
    """A list item such as `Kirin X90: supported`."""

    start: int
    subject: str
    values: frozenset[str]
    """The tag values of the products it names. Empty if the subject is anything else."""
    supported: bool
    tag: Pair | None
    """The innermost tag around it."""


@lru_cache(maxsize=1)
def tags_of(page: Page) -> Tags:
    return scan_tags(page.text, page.in_code)


@cache
def _value_by_name(config: Config) -> dict[str, str]:
    return {name: value for value, names in config.products.items() for name in names}


@cache
def product_names(config: Config) -> Terms:
    return terms(tuple(_value_by_name(config)))


def values_named(text: str, config: Config) -> frozenset[str]:
    return frozenset(_value_by_name(config)[name] for name in product_names(config).named_in(text))


@cache
def _verdict(config: Config) -> re.Pattern[str]:
    yes, no = (
        "|".join(map(re.escape, w)) for w in (config.words.supported, config.words.unsupported)
    )
    return re.compile(rf"([^:：\n]{{1,120}})[:：] *(?:{no}|({yes}))(?![a-z])", re.IGNORECASE)


@lru_cache(maxsize=1024)
def _products_only(subject: str, config: Config) -> frozenset[str]:
    rest = subject
    for _, (start, end) in reversed(list(product_names(config).find(subject))):
        rest = rest[:start] + rest[end:]
    return frozenset() if _JOINERS.sub("", rest) else values_named(subject, config)


def tag_at(tags: Tags, offset: int) -> Pair | None:
    index = bisect_left(tags.pairs, offset, key=lambda pair: pair.opener.start)
    pair = tags.pairs[index - 1] if index else None
    while pair and pair.closer and pair.closer.start < offset:
        pair = pair.parent
    return pair


@lru_cache(maxsize=1)
def support_lines(page: Page, config: Config) -> list[SupportLine]:
    found = []
    verdict = _verdict(config)
    for start, end, kind, depth in page.blocks:
        # An item that starts with a tag is a block of HTML.
        is_item = kind == "item" or (depth and kind == "html")
        if is_item and (match := verdict.match(page.plain(start, min(end, start + 300)))):
            subject = match[1].strip()
            colon = start + max(page.prose.find(mark, start, end) - start for mark in ":：")
            tag = tag_at(tags_of(page), colon)
            values = _products_only(subject, config)
            found.append(SupportLine(start, subject, values, bool(match[2]), tag))
    return found
