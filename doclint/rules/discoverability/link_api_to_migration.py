from collections.abc import Iterator

from doclint.analysis.versions import unlinked_differences, version_difference
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkApiToMigration(Rule):
    """An API page marks a version difference without a link to the Migration Guide.

    A page does so when its title has one of `words.deprecated`, or its text names two of
    `words.versions`. A support list that differs between products is not enough, since most do.
    """

    name = "link-l8"
    alias = "link-api-to-migration"
    clause = "DOC-DISC-01"
    why = "The reader learns that the API changes or goes away, but not what to write instead."
    remedy = "Link to the way of moving from the old behaviour to the new."
    blind_spot = "Differences shown only by product tags, and a single deprecated parameter."
    facts = (version_difference,)
    example = Example(
        "docs/api/Fill.md",
        failing="# Fill (deprecated)",
        passing="# Fill (deprecated)\n\nSee [what changed](../migration/index.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_differences(site, "api")
