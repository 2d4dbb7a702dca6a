from collections.abc import Iterator

from doclint.analysis.code import TEACHING, snippets
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

_CODE = "```cpp\nqueue.EnQue(tile);\n```"


class SnippetExplanation(Rule):
    """A section has a snippet and no text.

    The rule reads Getting Started, the Programming Guide and Operator Practice. Commands, output
    and settings are not snippets.
    """

    name = "snippet-explanation"
    clause = "DOC-READ-03"
    why = "A heading says what the code is about, but not what it does."
    remedy = "Say in two or three lines what the code does."
    blind_spot = "Whether the section's text is about the snippet."
    example = Example(
        "docs/programming_guide/tiles.md",
        failing=f"## Handing on\n\n{_CODE}",
        passing=f"## Handing on\n\nThe next stage may read the tile once it is queued:\n\n{_CODE}",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        seen = set()
        for fence in snippets(page) if page.document in TEACHING else ():
            start, end = section = page.section_at(fence.start)
            heading = page.heading_at(start)
            if section not in seen and not page.plain(heading.end if heading else start, end):
                message = "the snippet has no explanation in its section"
                yield problem(page, fence.start, message, heading.text if heading else "")
            seen.add(section)
