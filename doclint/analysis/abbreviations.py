"""Where pages first use the abbreviations of the glossary."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from doclint.analysis.concepts import in_product_name
from doclint.analysis.glossary import (
    Abbreviation,
    abbreviations,
    glossary_pages,
    is_glossary,
)
from doclint.analysis.mentions import Mention, MentionRow, is_running_text, mention_at
from doclint.config.schema import Config
from doclint.index.record import Record
from doclint.index.site import Site
from doclint.index.urls import destination
from doclint.markdown.page import Page, Span, span_at

_NOT_LETTER = re.compile(r"[\W_]+")
_NEARBY = 200
Uses = dict[str, tuple[MentionRow, str, bool]]


@cache
def _short_words(config: Config) -> re.Pattern[str]:
    either = "|".join(map(re.escape, config.glossary.abbreviations)) or "[A-Z][A-Z0-9]{1,7}"
    return re.compile(rf"(?<![A-Za-z0-9_])(?<!::)(?:{either})(?![A-Za-z0-9_]|\\_)")


def _squeezed(text: str) -> str:
    return _NOT_LETTER.sub("", text).lower()


def first_uses(page: Page, config: Config) -> Uses:
    return {} if page.document == "api" else _first_uses(page, config)


def first_uses_in_api(page: Page, config: Config) -> Uses:
    """Apart, because these pages are most of a site and only an opt-in rule reads them."""
    return _first_uses(page, config) if page.document == "api" else {}


def _first_uses(page: Page, config: Config) -> Uses:
    """For each short word: its first use, the text around it, and whether that is linked."""
    found: Uses = {}
    if is_glossary(page.path, config) or (config.has_documents and not page.document):
        return found

    def leads_to_glossary(url: str) -> bool:
        return is_glossary(destination(url, page.path, config)[0], config)

    for match in _short_words(config).finditer(page.prose):
        span = Span(*match.span())
        if match[0] in found or span_at(page.code_spans, span.start):
            continue
        link = page.link_at(span.start)
        counts = leads_to_glossary(link.url) if link else is_running_text(page, span.start)
        if counts and not in_product_name(page, span, config):
            start, end = page.passage(span.start)
            near = Span(max(start, span.start - _NEARBY), min(end, span.end + _NEARBY))
            # A link on the full name, as in "[Unified Buffer](glossary.md) (UB)", will do.
            before = page.link_at(_skip_back(page, span.start))
            linked = link is not None or bool(before and leads_to_glossary(before.url))
            row = mention_at(page, span)
            found[match[0]] = (
                (row if link is None else (*row[:3], "", False)),
                page.plain(*near),
                linked,
            )
    return found


def _skip_back(page: Page, at: int) -> int:
    before = page.text[max(at - 6, 0) : at]
    opened = "(" in before or "（" in before
    return at - 1 - (len(before) - len(before.rstrip(" \n(（*"))) if opened else at


class FirstUse(NamedTuple):
    page: Record
    glossary: str
    short: str
    entry: Abbreviation
    mention: Mention
    around: str
    is_linked: bool

    @property
    def is_spelt_out(self) -> bool:
        if self.entry.full_name:
            names = (self.entry.full_name, *self.entry.other_names)
            return any(_squeezed(name) in _squeezed(self.around) for name in names)
        short = re.escape(self.short)
        return bool(re.search(rf"{short} ?[(（]|[(（]{short}[)）]", self.around))


def abbreviation_uses(site: Site, *, with_api: bool) -> Iterator[FirstUse]:
    known = {path: abbreviations(site, path) for path in site.shared(glossary_pages)}
    found = [*site.facts(first_uses), *(site.facts(first_uses_in_api) if with_api else ())]
    for page, uses in found if known else ():
        glossary = max(known, key=lambda path: len(posixpath.commonpath([path, page.path])))
        for short, (row, around, linked) in uses.items():
            if entry := known[glossary].get(short):
                yield FirstUse(page, glossary, short, entry, Mention(*row), around, linked)
