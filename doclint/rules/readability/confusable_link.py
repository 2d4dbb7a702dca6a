from collections.abc import Iterator

from doclint.analysis.confusables import comparisons, distinguished, label, mixed
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.index.urls import relative_url
from doclint.rules.base import Example, Rule


class ConfusableLink(Rule):
    """A page mixes confusable concepts and does not link to their comparison.

    A page mixes them when one paragraph or list item names two of a group, or all of one of the
    preset's. A page that has such a table itself needs no link.
    """

    name = "confusable-link"
    clause = "DOC-READ-00"
    why = "A reader who meets the names side by side takes them for synonyms."
    remedy = "Link to the comparison where the concepts first meet."
    blind_spot = "Concepts that meet only across paragraphs or in code."
    facts = (distinguished, mixed)
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="Tiles suit SIMD better than SIMT.",
        passing="Tiles suit SIMD better than SIMT ([the difference](models.md)).",
        settings='[[confusable]]\nnames = ["SIMD", "SIMT"]',
        others=(
            ("docs/programming_guide/models.md", "| SIMD | SIMT |\n|---|---|\n| Lanes | Threads |"),
        ),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for group in site.config.confusable:
            name, targets = label(group), comparisons(site, group)
            for page, places in site.facts(mixed) if targets else ():
                has_own = name in page.facts.get(distinguished.__name__, ())
                if name in places and not has_own and not site.links_to(page.path, *targets):
                    url = relative_url(page.path, targets[0])
                    message = f"the page mixes {name} without a link to their comparison ({url})"
                    yield Problem(page.path, *places[name], message, name)
