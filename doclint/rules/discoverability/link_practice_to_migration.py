from collections.abc import Iterator

from doclint.analysis.versions import unlinked_differences, version_difference
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkPracticeToMigration(Rule):
    """Operator Practice mentions a version difference without a link to the Migration Guide.

    Differences are found as for `link-l3`.
    """

    name = "link-l6"
    alias = "link-practice-to-migration"
    clause = "DOC-DISC-01"
    why = "An optimisation for one architecture can be wrong for the next."
    remedy = "Link to the change that the optimisation depends on."
    blind_spot = "An optimisation that holds for one version only and does not say so."
    facts = (version_difference,)
    example = Example(
        "docs/operator_practice/copy.md",
        failing="Pad rows on 2201, but not on 3510.",
        passing="Pad rows on 2201, but not on 3510: see [what changed](../migration/index.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_differences(site, "practice")
