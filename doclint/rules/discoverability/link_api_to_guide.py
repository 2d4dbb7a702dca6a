from collections.abc import Iterator

from doclint.analysis.concepts import subject_mentions, unlinked_subjects
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkApiToGuide(Rule):
    """An API page mentions a concept without a link to the Programming Guide.

    The link belongs at the mention, or in a list of prerequisites above it. One at the foot of the
    page is late. Mentions are found as for `link-l0`.
    """

    name = "link-l7"
    alias = "link-api-to-guide"
    clause = "DOC-DISC-01"
    why = "An API page assumes its concepts, so a reader who lacks one can't use the API safely."
    remedy = "Link the first mention to the page that introduces the concept."
    autofix = "adds the link if the concept has a `page`."
    blind_spot = "Concepts that the API relies on without naming them."
    facts = (subject_mentions,)
    example = Example(
        "docs/api/Fill.md",
        failing="Call it in a kernel function.",
        passing="Call it in a [kernel function](../programming_guide/kernels.md).",
        settings='[[concepts]]\nnames = ["kernel function"]\n'
        'page = "docs/programming_guide/kernels.md"',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_subjects(site, "api", "guide")
