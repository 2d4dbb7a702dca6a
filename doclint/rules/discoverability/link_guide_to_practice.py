from collections.abc import Iterator

from doclint.analysis.concepts import subject_mentions, unlinked_subjects
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkGuideToPractice(Rule):
    """The Programming Guide mentions an optimisation without a link to Operator Practice.

    They are listed under `topics`.
    """

    name = "link-l2"
    alias = "link-guide-to-practice"
    clause = "DOC-DISC-01"
    why = "The guide only touches on such topics, so it must lead to the page that works them out."
    remedy = "Link the first mention to the practice page on the topic."
    autofix = "adds the link if the topic has a `page`."
    blind_spot = "Topics that nobody listed."
    facts = (subject_mentions,)
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="Padding avoids a bank conflict.",
        passing="Padding avoids a [bank conflict](../operator_practice/index.md).",
        settings='[[topics]]\nnames = ["bank conflict"]\npage = "docs/operator_practice/index.md"',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_subjects(site, "guide", "practice")
