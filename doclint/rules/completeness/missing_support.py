from collections.abc import Iterator

from doclint.analysis.products import support_lines
from doclint.analysis.sections import missing_section
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

_PAGE = "# Fill\n\n## Prototype\n\n`Fill(dst, value)`"


class MissingSupport(Rule):
    """An API page does not say which products support it.

    It needs one of `headings.support` with something under it, or support lines anywhere on the
    page. Pages under `pages.host` describe host code and need neither.
    """

    name = "missing-support"
    clause = "DOC-COMP-00"
    why = "A reader may build on an API that their product lacks."
    remedy = "Add a Product Support section with a tagged line for each product."
    blind_spot = "Products that the list leaves out, and whether it is true."
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE,
        passing=f'{_PAGE}\n\n## Product Support\n\n<!-- npu="950" id1 -->\n'
        "- Ascend 950PR: supported\n<!-- end id1 -->",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        if "api" not in page.kinds or "host" in page.kinds:
            return
        if not any(line.values for line in support_lines(page, config)):
            yield from missing_section(page, config.headings.support, "Product Support")
