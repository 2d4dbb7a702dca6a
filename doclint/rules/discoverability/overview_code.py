from collections.abc import Iterator

from doclint.analysis.code import snippets
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


class OverviewCode(Rule):
    """An overview page carries more than 10 lines of code.

    Overview pages are those whose title ends in one of `words.overview`, and those under
    `pages.overview`.
    """

    name = "overview-code"
    clause = "DOC-DISC-03"
    why = (
        "Code buries the list of topics that the reader came for, and repeats the topic's own page."
    )
    remedy = "Move the code to the topic's own page. `limits.overview-code-lines` sets the limit."
    blind_spot = "A tutorial that is merely titled an overview, which it reports too."
    example = Example(
        "docs/programming_guide/overview.md",
        failing="# Overview\n\n```cpp\nCopyIn();\nCompute();\nCopyOut();\n```",
        passing="# Overview\n\n- [Kernels](kernels.md): copy in, compute, copy out.",
        settings="limits.overview-code-lines = 2",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        code = snippets(page) if "overview" in page.kinds else []
        lines, limit = sum(fence.length for fence in code), config.limits.overview_code_lines
        if lines > limit:
            message = f"the overview has {lines} lines of code; the limit is {limit}"
            yield problem(page, code[0].start, message)
