from collections.abc import Iterator

from doclint.analysis.concepts import subject_mentions, unlinked_subjects
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class MigrationLinks(Rule):
    """The Migration Guide mentions a concept or an optimisation without a link to it.

    Those under `concepts` link to the Programming Guide, and those under `topics` to Operator
    Practice. Mentions are found as for `link-l0`.
    """

    name = "migration-links"
    clause = "DOC-COMP-02"
    opt_in = True
    why = "Those who migrate meet concepts and techniques that their old architecture lacked."
    remedy = "Link the first mention, and leave the explanation to that page."
    autofix = "adds the link if the concept or topic has a `page`."
    blind_spot = "Concepts that the Migration Guide explains again in its own words."
    facts = (subject_mentions,)
    example = Example(
        "docs/migration/steps.md",
        failing="Rebuild each kernel function.",
        passing="Rebuild each [kernel function](../programming_guide/kernels.md).",
        settings='[[concepts]]\nnames = ["kernel function"]\n'
        'page = "docs/programming_guide/kernels.md"',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        yield from unlinked_subjects(site, "migration", "guide")
        yield from unlinked_subjects(site, "migration", "practice")
