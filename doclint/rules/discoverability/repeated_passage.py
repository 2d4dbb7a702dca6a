import re
from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.cache import digest
from doclint.index.record import Problem, Record
from doclint.index.site import Site
from doclint.index.urls import relative_url
from doclint.markdown.page import Page
from doclint.markdown.terms import word_count
from doclint.rules.base import Example, Rule

_NOT_LETTER = re.compile(r"\W+")
_PASSAGE = "Each core runs the same kernel on its own part of the data."


def long_passages(page: Page, config: Config) -> dict[str, tuple[int, int]]:
    """The line and column of each long paragraph, by a digest of its words."""
    found: dict[str, tuple[int, int]] = {}
    least = config.limits.repeated_words
    if config.has_documents and not page.document:
        return found
    for start, end, kind, _ in page.blocks:
        if (
            kind in ("paragraph", "item")
            and end - start >= 2 * least
            and not page.is_included(start)
        ):
            text = page.plain(start, end)
            if word_count(text) >= least:
                key = digest(_NOT_LETTER.sub("", text).lower().encode()).hex()[:16]
                found.setdefault(key, page.position(start))
    return found


class RepeatedPassage(Rule):
    """A paragraph of 50 words or more also stands on another page.

    The first in the nav is taken as the original, or the one in the API Reference if there is one.
    API pages are not reported, because each must stand alone, and neither is text that pages share
    through an include.
    """

    name = "repeated-passage"
    clause = "DOC-DISC-03"
    why = "Copies drift apart, and then readers can't tell which is right."
    remedy = "Keep one copy and link to it. `limits.repeated-words` sets the length."
    blind_spot = "Copies that differ by a word, and repeated tables or code."
    facts = (long_passages,)
    example = Example(
        "docs/notes.md",
        failing=_PASSAGE,
        passing="See [how cores share work](cores.md).",
        settings="limits.repeated-words = 10\n[documents]",
        others=(("docs/cores.md", _PASSAGE),),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        def rank(page: Record) -> tuple[bool, int, str]:
            return page.document != "api", site.nav_order.get(page.path, len(site.nav)), page.path

        originals: dict[str, tuple[str, int]] = {}
        for page, passages in sorted(site.facts(long_passages), key=lambda pair: rank(pair[0])):
            for key, (line, column) in passages.items():
                path, there = originals.setdefault(key, (page.path, line))
                if path != page.path and page.document != "api":
                    message = (
                        f"this paragraph repeats line {there} of {relative_url(page.path, path)}"
                    )
                    yield Problem(page.path, line, column, message, key)
