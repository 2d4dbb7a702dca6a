import re
from collections.abc import Iterator

from doclint.analysis.code import TEACHING, snippets
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import terms
from doclint.rules.base import Example, Rule

_COMMENT = re.compile(r"//|/\*|\*/|(?:^|\s)# ")


class KeywordComment(Rule):
    """A keyword of the language first appears in a page's code without a comment.

    The keywords are those under `words.keywords`. A comment on the same line or the line above
    counts, and so does one that names the keyword earlier.
    """

    name = "keyword-comment"
    clause = "DOC-READ-03"
    opt_in = True
    why = "A keyword that standard C++ lacks can't be guessed, and gets copied without thought."
    remedy = "Say in a comment what the keyword means here."
    blind_spot = "Whether the comment is about the keyword."
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="```cpp\n__ubuf__ half tile[128];\n```",
        passing="```cpp\n__ubuf__ half tile[128];  // Lives in the Unified Buffer\n```",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        seen = set()
        for fence in snippets(page) if page.document in TEACHING else ():
            for keyword, (at, _) in terms(config.words.keywords).find(page.text, fence.span):
                if keyword in seen:
                    continue
                seen.add(keyword)
                above = page.text[fence.start : at].split("\n")[-2:]
                rest = page.text[at : fence.end].partition("\n")[0]
                if not _COMMENT.search("\n".join(above) + rest):
                    yield problem(page, at, f"the first use of '{keyword}' has no comment", keyword)
