from collections.abc import Iterator

from doclint.analysis.confusables import comparisons, distinguished, label, mixed
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class ConfusableTable(Rule):
    """No table or diagram names all the concepts of a confusable group.

    The groups are listed under `confusable`, each perhaps with the page that compares them. An
    image counts by its alternative text, and inline SVG or a diagram fence by its source. The
    Ascend C preset has the groups that the principles name, and reports one where a paragraph names
    it all.
    """

    name = "confusable-table"
    clause = "DOC-READ-00"
    why = "Readers who take one concept for another choose the wrong API or the wrong memory."
    remedy = "Add a table with a row or a column for each concept."
    blind_spot = "Groups that nobody listed, and whether the table makes the difference clear."
    facts = (distinguished, mixed)
    example = Example(
        "docs/programming_guide/models.md",
        failing="# Models\n\nThere are two.",
        passing="# Models\n\n| Model | One instruction drives |\n|---|---|\n"
        "| SIMD | Many elements |\n| SIMT | Many threads |",
        settings='[[confusable]]\nnames = ["SIMD", "SIMT"]',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for group in site.config.confusable if site.pages else ():
            name = label(group)
            message = f"no table or diagram tells these apart: {name}"
            if comparisons(site, group):
                continue
            if group.is_built_in:
                for page, places in site.facts(mixed):
                    if name in places:
                        yield Problem(page.path, *places[name], message, name)
            elif home := group.page and site.pages.get(site.tree.find(group.page) or ""):
                yield home.problem(message, name)
            else:
                yield site.problem("guide", message, name)
