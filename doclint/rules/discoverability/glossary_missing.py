from collections.abc import Iterator

from doclint.analysis.glossary import glossary_pages, glossary_rows
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class GlossaryMissing(Rule):
    """The site has no glossary, or its glossary has no table of terms.

    The glossary is the page under `glossary.page`, or else `glossary.md` or `术语表.md`. Its
    terms are the first column of a pipe or HTML table, with `/` between aliases. A site needs one
    once it has a Programming Guide.
    """

    name = "glossary-missing"
    clause = "DOC-DISC-02"
    why = "With no one place that defines the terms, each page explains them its own way."
    remedy = "Write a page with a table of terms and their meanings."
    blind_spot = "Terms that the glossary lacks, and whether related terms are told apart."
    facts = (glossary_rows,)
    example = Example(
        "docs/programming_guide/glossary.md",
        failing="# Glossary\n\nTo be written.",
        passing="# Glossary\n\n| Term | Meaning |\n|---|---|\n| Tile | The data of one step |",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        glossaries = [site.pages[path] for path in site.shared(glossary_pages)]
        if not glossaries and site.has("guide"):
            yield site.problem("guide", "the site has no glossary")
        for page in glossaries:
            if not page.unreadable and glossary_rows.__name__ not in page.facts:
                yield page.problem("the glossary has no table of terms and meanings")
