from collections.abc import Iterator

from doclint.analysis.versions import unlinked_differences, version_difference
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkGuideToMigration(Rule):
    """The Programming Guide mentions a version difference without a link to the Migration Guide.

    A page does so when its text names two of `words.versions`, or one of `words.deprecated`. One
    version alone is no difference. A link anywhere on the page will do.
    """

    name = "link-l3"
    alias = "link-guide-to-migration"
    clause = "DOC-DISC-01"
    why = "The reader learns that their code will break, but not how to mend it."
    remedy = "Link to the section of the Migration Guide that covers the difference."
    blind_spot = (
        "A difference told by product names, and two versions named only to say that they agree."
    )
    facts = (version_difference,)
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="2201 has a path that 3510 lacks.",
        passing="2201 has a path that 3510 lacks: see [what changed](../migration/index.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_differences(site, "guide")
