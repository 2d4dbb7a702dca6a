from collections.abc import Iterator

from doclint.analysis.glossary import glossary_pages
from doclint.fs.tree import is_index
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class GlossaryUnlinked(Rule):
    """No overview, index or home page links to the glossary.

    The first page of a document in the nav counts as one.
    """

    name = "glossary-unlinked"
    clause = "DOC-DISC-02"
    why = (
        "Readers need the terms before the chapters that use them, so an entry page must lead "
        "there."
    )
    remedy = "Link the glossary from the overview of the guide."
    blind_spot = "Whether the link is easy to notice."
    example = Example(
        "docs/index.md",
        failing="# Home",
        passing="# Home\n\nTerms are in the [glossary](programming_guide/glossary.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        glossaries = site.shared(glossary_pages) if site.has("guide") else []
        first = {site.document_of(path): path for path in reversed(site.nav_order)}
        entries = [
            path
            for path, page in (site.pages.items() if glossaries else ())
            if "overview" in page.kinds or is_index(path) or path in (site.home, *first.values())
        ]
        for glossary in glossaries:
            if not any(site.links_to(path, glossary) for path in entries if path != glossary):
                yield site.pages[glossary].problem("no overview page links to the glossary")
