from collections.abc import Iterator

from doclint.analysis.concepts import subject_mentions, unlinked_subjects
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkPracticeToGuide(Rule):
    """Operator Practice mentions a concept without a link to the Programming Guide.

    Mentions are found as for `link-l0`.
    """

    name = "link-l5"
    alias = "link-practice-to-guide"
    clause = "DOC-DISC-01"
    why = "Readers come to a case from a search, without having read the guide."
    remedy = "Link the first mention to the authoritative explanation."
    autofix = "adds the link if the concept has a `page`."
    blind_spot = "Concepts that are not under `concepts`, and those that only code shows."
    facts = (subject_mentions,)
    example = Example(
        "docs/operator_practice/copy.md",
        failing="The kernel function copies.\n\n"
        "Each core runs the [kernel function](../programming_guide/kernels.md).",
        passing="The [kernel function](../programming_guide/kernels.md) copies.\n\n"
        "Each core runs the kernel function.",
        settings='[[concepts]]\nnames = ["kernel function"]\n'
        'page = "docs/programming_guide/kernels.md"',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_subjects(site, "practice", "guide")
