from collections.abc import Iterator

from doclint.analysis.products import tags_of
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


class TagEmpty(Rule):
    """A pair of product tags has nothing between them."""

    name = "tag-empty"
    clause = "DOC-COMP-03"
    severity = "error"
    why = (
        "The text that they were meant to hold is missing, or stands outside and is shown to "
        "everyone."
    )
    remedy = "Move the text inside the pair, or delete the pair."
    blind_spot = "A pair that holds only markup, such as a comment or an empty element."
    example = Example(
        "docs/notes.md",
        failing='<!-- npu="950" id1 -->\n<!-- end id1 -->\nIt has registers.',
        passing='<!-- npu="950" id1 -->\nIt has registers.\n<!-- end id1 -->',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for pair in tags_of(page).pairs:
            if (
                pair.closer
                and not pair.damaged
                and page.is_blank(pair.opener.end, pair.closer.start)
            ):
                yield problem(page, pair.opener.start, f"'{pair.name}' holds nothing", pair.name)
