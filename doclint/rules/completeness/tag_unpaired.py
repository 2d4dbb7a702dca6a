from collections.abc import Iterator

from doclint.analysis.products import tags_of
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


class TagUnpaired(Rule):
    """A product tag is never closed, or an end tag closes nothing."""

    name = "tag-unpaired"
    clause = "DOC-COMP-03"
    severity = "error"
    why = "An open tag hides the rest of the page from the readers of every other product."
    remedy = "Give each opening tag one end tag with the same id."
    blind_spot = "A stray end tag whose id is not like `id7`, since other tools write those too."
    example = Example(
        "docs/notes.md",
        failing='<!-- npu="950" id1 -->\nIt has registers.',
        passing='<!-- npu="950" id1 -->\nIt has registers.\n<!-- end id1 -->',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        tags = tags_of(page)
        for pair in tags.pairs:
            if not (pair.closer or pair.damaged):
                yield problem(page, pair.opener.start, f"'{pair.name}' is never closed", pair.name)
        for at, name in tags.strays:
            yield problem(page, at, f"no tag '{name}' is open here", f"end {name}")
