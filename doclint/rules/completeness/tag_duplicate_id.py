import re
from collections.abc import Iterator
from itertools import count

from doclint.analysis.products import tags_of
from doclint.config.schema import Config
from doclint.index.record import Edit, Problem, problem
from doclint.markdown.page import Page, Span
from doclint.rules.base import Example, Rule

_NUMBER = re.compile(r"\bid([0-9]{1,9})\b")
_TWO = (
    '<!-- npu="950" id1 -->\nNew.\n<!-- end id1 -->\n<!-- npu="A3" {0} -->\nOld.\n<!-- end {0} -->'
)


class TagDuplicateId(Rule):
    """Two product tags on one page have the same id.

    Ids need not be in order, or start at 1.
    """

    name = "tag-duplicate-id"
    clause = "DOC-COMP-03"
    severity = "error"
    why = "The id pairs a tag with its end, so a tool that goes by ids may cut the wrong text."
    remedy = "Give the later pair an id that the page does not use."
    autofix = "takes the number after the page's highest."
    fix_writes_links = False
    blind_spot = "Whether anything outside the page refers to the id."
    example = Example("docs/notes.md", failing=_TWO.format("id1"), passing=_TWO.format("id2"))

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        first: dict[str, int] = {}
        free: Iterator[int] | None = None
        for pair in tags_of(page).pairs:
            at = pair.opener.start
            if not pair.has_id or first.setdefault(pair.name, at) == at:
                continue
            edits: tuple[Edit, ...] = ()
            ends = [pair.opener, pair.closer] if pair.closer and not pair.damaged else []
            if ends and not any(page.is_included(end.start) for end in ends):
                free = free or count(max(map(int, _NUMBER.findall(page.text)), default=0) + 1)
                new = f"id{next(free)}"
                edits = tuple(_rename(page, end, pair.name, new) for end in ends)
            message = f"'{pair.name}' is already used on line {page.position(first[pair.name])[0]}"
            yield problem(page, at, message, pair.name, edits)


def _rename(page: Page, tag: Span, old: str, new: str) -> Edit:
    return Edit(*page.position(page.text.rindex(old, *tag)), old, new)
