import posixpath
import re
from collections.abc import Iterator
from functools import cache

from doclint.analysis.concepts import in_product_name
from doclint.analysis.glossary import (
    Abbreviation,
    abbreviations,
    glossary_pages,
    glossary_rows,
    is_glossary,
)
from doclint.analysis.mentions import Mention, MentionRow, is_running_text, mention_at
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.index.urls import destination, relative_url
from doclint.markdown.page import Page, Span, span_at
from doclint.rules.base import Example, Rule

_NOT_LETTER = re.compile(r"[\W_]+")
_NEARBY = 200


@cache
def _short_words(config: Config) -> re.Pattern[str]:
    either = "|".join(map(re.escape, config.glossary.abbreviations)) or "[A-Z][A-Z0-9]{1,7}"
    return re.compile(rf"(?<![A-Za-z0-9_])(?:{either})(?![A-Za-z0-9_]|\\_)")


def _squeezed(text: str) -> str:
    return _NOT_LETTER.sub("", text).lower()


def first_uses(page: Page, config: Config) -> dict[str, tuple[MentionRow, str, bool]]:
    """For each short word: its first use, the text around it, and whether that is linked."""
    found: dict[str, tuple[MentionRow, str, bool]] = {}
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


class GlossaryFirstUse(Rule):
    """The first use of an abbreviation on a page lacks its full name or a link to the glossary.

    The abbreviations are those under `glossary.abbreviations`, or else all that the glossary spells
    out: by an alias, as in `Global Memory/GM`, or by the words that open the meaning. Headings,
    code, product names and the text of other links don't count as a use.
    """

    name = "glossary-first-use"
    clause = "DOC-DISC-02"
    opt_in = True
    remedy = "Write the first use as `[UB (Unified Buffer)](glossary.md)`."
    autofix = "adds the link, and the full name if it is missing."
    blind_spot = "Abbreviations that the glossary lacks, and the same letters in another sense."
    facts = (glossary_rows, first_uses)
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="A tile must fit in UB.",
        passing="A tile must fit in [UB (Unified Buffer)](glossary.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        known = {path: abbreviations(site, path) for path in site.shared(glossary_pages)}
        for page, uses in site.facts(first_uses) if known else ():
            glossary = max(known, key=lambda path: len(posixpath.commonpath([path, page.path])))
            for short, (row, around, linked) in uses.items():
                if entry := known[glossary].get(short):
                    yield from _judge(
                        page.path, glossary, short, entry, Mention(*row), around, linked
                    )


def _judge(
    path: str,
    glossary: str,
    short: str,
    entry: Abbreviation,
    use: Mention,
    around: str,
    linked: bool,
) -> Iterator[Problem]:
    if entry.full_name:
        spelt_out = _squeezed(entry.full_name) in _squeezed(around)
    else:
        spelt_out = bool(
            re.search(rf"{re.escape(short)} ?[(（]|[(（]{re.escape(short)}[)）]", around)
        )
    full_name = f"its full name ({entry.full_name})" if entry.full_name else "its full name"
    lacks = [full_name] * (not spelt_out) + ["a link to the glossary"] * (not linked)
    if not lacks:
        return
    url = relative_url(path, glossary, entry.fragment)
    edits = use.linked(url) if spelt_out and not linked else ()
    # Only plain words go into a page, and only where brackets read well after the abbreviation.
    stands_alone = not re.search(
        rf"[-/(（]{re.escape(short)}|{re.escape(short)}(?:[-/']| ?[(（]| [A-Z])", around
    )
    if not (spelt_out or linked) and stands_alone and re.fullmatch(r"[\w -]+", entry.full_name):
        is_chinese = re.search("[\u3400-\u9fff]", around)
        edits = use.linked(url, f"（{entry.full_name}）" if is_chinese else f" ({entry.full_name})")
    message = f"the first use of '{short}' lacks {' and '.join(lacks)}"
    yield Problem(path, use.line, use.column, message, short, edits)
