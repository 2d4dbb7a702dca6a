from collections.abc import Iterator

from doclint.analysis.products import support_lines
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


class ProductUntagged(Rule):
    """A support line is outside any product tag."""

    name = "product-untagged"
    clause = "DOC-COMP-03"
    why = (
        "Readers who have selected another product still see it, and a build for one product "
        "can't leave it out."
    )
    remedy = "Put the line between a pair of tags for its product."
    blind_spot = "A difference between products that is stated in other words, or not at all."
    example = Example(
        "docs/notes.md",
        failing="- Kirin X90: not supported",
        passing='<!-- npu="x90" id1 -->\n- Kirin X90: not supported\n<!-- end id1 -->',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for start, subject, values, _, tag in support_lines(page, config):
            if values and not tag:
                message = (
                    f"""the line on '{subject}' needs the tag npu="{",".join(sorted(values))}\""""
                )
                yield problem(page, start, message, subject)
