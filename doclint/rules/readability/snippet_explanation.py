from collections.abc import Iterator

from doclint.analysis.code import TEACHING, snippets
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names, terms
from doclint.rules.base import Example, Rule

_CODE = "```cpp\nqueue.EnQue(tile);\n```"


class SnippetExplanation(Rule):
    """A section has a snippet and no text.

    The rule reads Getting Started, the Programming Guide and Operator Practice. Commands, output
    and settings are not snippets. A section under one of `headings.summary` or `headings.prototype`
    needs no text, and neither do the sections that follow a text with one of `words.announcement`.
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
        self_explaining = heading_names((*config.headings.summary, *config.headings.prototype))
        for fence in snippets(page) if page.document in TEACHING else ():
            start, end = section = page.section_at(fence.start)
            heading = page.heading_at(start)
            if section in seen or page.plain(heading.end if heading else start, end):
                continue
            seen.add(section)
            title = heading.text if heading else ""
            if not (self_explaining.fullmatch(title) or _is_announced(page, start, config)):
                message = "the snippet has no explanation in its section"
                yield problem(page, fence.start, message, title)


def _is_announced(page: Page, start: int, config: Config) -> bool:
    """Whether the last paragraph above introduces a series of examples."""
    above = (b for b in reversed(page.blocks) if b.kind == "paragraph" and b.start < start)
    last = next(above, None)
    return bool(last and terms(config.words.announcement).any_in(page.plain(last.start, last.end)))
