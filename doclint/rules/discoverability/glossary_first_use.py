import re
from collections.abc import Iterator

from doclint.analysis.abbreviations import (
    FirstUse,
    abbreviation_uses,
    first_uses,
    first_uses_in_api,
)
from doclint.analysis.glossary import (
    glossary_rows,
)
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.index.urls import relative_url
from doclint.rules.base import Example, Rule


class GlossaryFirstUse(Rule):
    """The first use of an abbreviation on a page lacks its full name or a link to the glossary.

    The abbreviations are those under `glossary.abbreviations`, or else all that the glossary spells
    out: by an alias, as in `Global Memory/GM`, or by the words that open the meaning. Headings,
    code, product names and the text of other links don't count as a use.
    """

    name = "glossary-first-use"
    clause = "DOC-DISC-02"
    opt_in = True
    why = "Readers arrive at any page from a search, without having met its abbreviations."
    remedy = "Write the first use as `[UB (Unified Buffer)](glossary.md)`."
    autofix = "adds the link, and the full name if it is missing."
    blind_spot = "Abbreviations that the glossary lacks, and the same letters in another sense."
    facts = (glossary_rows, first_uses, first_uses_in_api)
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="A tile must fit in UB.",
        passing="A tile must fit in [UB (Unified Buffer)](glossary.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for use in abbreviation_uses(site, with_api=True):
            yield from _judge(use)


def _judge(first: FirstUse) -> Iterator[Problem]:
    page, glossary, short, entry, use, around, linked = first
    path, spelt_out = page.path, first.is_spelt_out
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
