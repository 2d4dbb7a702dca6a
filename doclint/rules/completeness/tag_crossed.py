from collections.abc import Iterator

from doclint.analysis.products import tags_of
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

_OPEN = '<!-- npu="950,A3" id1 -->\nBoth.\n<!-- npu="950" id2 -->\nOne.\n'


class TagCrossed(Rule):
    """A product tag ends while one that opened inside it is still open."""

    name = "tag-crossed"
    clause = "DOC-COMP-03"
    severity = "error"
    why = "Tags become nested elements on the site, so crossed ones show text to the wrong readers."
    remedy = "Close the inner tag first."
    blind_spot = "A tag that crosses a table, a list or another element of the page."
    example = Example(
        "docs/notes.md",
        failing=_OPEN + "<!-- end id1 -->\n<!-- end id2 -->",
        passing=_OPEN + "<!-- end id2 -->\n<!-- end id1 -->",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for outer, inner in tags_of(page).crossed:
            message = f"'{outer.name}' ends before '{inner.name}', which opened inside it"
            yield problem(page, (outer.closer or outer.opener).start, message, outer.name)
