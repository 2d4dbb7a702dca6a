from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names
from doclint.rules.base import Example, Rule

_PAGE = "# Fill\n\n## Prototype\n\n`Fill(dst, value)`"


class MissingExample(Rule):
    """An API page has no Example section, or one with neither code nor a link.

    Unlike constraints, an example can't be "none": every API can be shown in use.
    """

    name = "missing-example"
    clause = "DOC-COMP-01"
    why = "Most readers start from the example, and a prototype does not show a valid call."
    remedy = "Show a typical call, or link to a page or a sample that does."
    blind_spot = "Whether the example uses the API, and whether it runs."
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE,
        passing=f"{_PAGE}\n\n## Example\n\n```cpp\nFill(sums, 0.0f);\n```",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        if "api" not in page.kinds:
            return
        sections = list(page.sections(heading_names(config.headings.example)))
        if not sections:
            yield problem(page, page.title.start, "the API page has no Example section")
        elif not any(page.fences_in(span) or page.links_in(span) for _, span in sections):
            message = "the Example section has neither code nor a link"
            yield problem(page, sections[0][0].start, message, "blank")
