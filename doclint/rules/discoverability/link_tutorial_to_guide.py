from collections.abc import Iterator

from doclint.analysis.concepts import subject_mentions, unlinked_subjects
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkTutorialToGuide(Rule):
    """Getting Started mentions a concept without a link to the Programming Guide.

    The concepts are listed under `concepts`. The first mention outside headings and code must be
    linked, in its own paragraph or earlier. The message tells a concept that is never linked from
    one linked late or to the wrong document.
    """

    name = "link-l0"
    alias = "link-tutorial-to-guide"
    clause = "DOC-DISC-01"
    why = (
        "A tutorial only touches on a concept, so a reader who wants to understand it is stranded."
    )
    remedy = "Link the first mention to the page that explains the concept."
    autofix = "adds the link if the concept has a `page`."
    blind_spot = "Concepts that nobody listed, and a listed word used in another sense."
    facts = (subject_mentions,)
    example = Example(
        "docs/getting_started/hello.md",
        failing="Write a kernel function.",
        passing="Write a [kernel function](../programming_guide/kernels.md).",
        settings='[[concepts]]\nnames = ["kernel function"]\n'
        'page = "docs/programming_guide/kernels.md"',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_subjects(site, "tutorial", "guide")
