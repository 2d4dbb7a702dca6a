from collections.abc import Iterator

from doclint.analysis.sections import missing_section
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

_PAGE = "# Fill\n\n## Prototype\n\n`Fill(dst, value)`"


class MissingConstraints(Rule):
    """An API page has no Constraints section, or a blank one.

    An API page is a page of the API Reference with one of `headings.prototype`, or a page under
    `pages.api`. "None" is a valid content: it tells the reader that nothing was forgotten.

    The page of an enumeration, or one that only refers to another API's page, is not an API page.
    """

    name = "missing-constraints"
    clause = "DOC-READ-01"
    severity = "error"
    why = "A constraint that is not written down is found by a crash or a wrong result."
    remedy = "List each constraint with its value and what happens if it is broken, or write None."
    blind_spot = "Constraints that the section leaves out, or that hide in parameter descriptions."
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE,
        passing=f"{_PAGE}\n\n## Constraints\n\n`dst` is 32-byte aligned, or the core faults.",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        if "api" in page.kinds:
            yield from missing_section(page, config.headings.constraints, "Constraints")
