from collections.abc import Iterator

from doclint.analysis.confusables import comparisons, distinguished, label
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class ConfusableTable(Rule):
    """No table or diagram names all the concepts of a confusable group.

    The groups are listed under `confusable`, each perhaps with the page that compares them. An
    image counts by its alternative text, and inline SVG or a diagram fence by its source.
    """

    name = "confusable-table"
    clause = "DOC-READ-00"
    remedy = "Add a table with a row or a column for each concept."
    blind_spot = "Groups that nobody listed, and whether the table makes the difference clear."
    facts = (distinguished,)
    example = Example(
        "docs/programming_guide/models.md",
        failing="# Models\n\nThere are two.",
        passing="# Models\n\n| Model | One instruction drives |\n|---|---|\n"
        "| SIMD | Many elements |\n| SIMT | Many threads |",
        settings='[[confusable]]\nnames = ["SIMD", "SIMT"]',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for group in site.config.confusable if site.pages else ():
            if not comparisons(site, group):
                message = f"no table or diagram tells these apart: {label(group)}"
                page = site.pages.get(site.tree.find(group.page) or "") if group.page else None
                yield (
                    page.problem(message, label(group))
                    if page
                    else site.problem("guide", message, label(group))
                )
