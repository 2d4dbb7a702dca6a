from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import word_count
from doclint.rules.base import Example, Rule


class OverviewDetail(Rule):
    """An overview page has more than 600 words of paragraphs.

    Lists and tables are not counted, and two Chinese characters count as a word.
    """

    name = "overview-detail"
    clause = "DOC-DISC-03"
    why = "At that length it explains its topics where it should lead to them."
    remedy = (
        "Keep a sentence or two and a link for each topic. `limits.overview-words` sets the limit."
    )
    blind_spot = "Detail written as lists or tables, and how many topics a page covers."
    example = Example(
        "docs/programming_guide/overview.md",
        failing="# Overview\n\nA kernel copies a tile in, computes on it and copies it out again.",
        passing="# Overview\n\n- [Kernels](kernels.md): what runs on a core.",
        settings="limits.overview-words = 10",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        blocks = page.blocks if "overview" in page.kinds else ()
        words = sum(word_count(page.plain(b.start, b.end)) for b in blocks if b.kind == "paragraph")
        if words > (limit := config.limits.overview_words):
            message = f"the overview has {words} words of paragraphs; the limit is {limit}"
            yield problem(page, page.title.start, message)
