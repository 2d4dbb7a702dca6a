import re
from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

_OPENER = re.compile(r"<!--\s*npu\s*=|<cann-filter\b")
_SHOWS_MARKUP = frozenset({"markdown", "md", "html", "xml", "diff"})
_TAGGED = '<!-- npu="950" id1 -->\n{}\n<!-- end id1 -->'


class TagInCode(Rule):
    """A product tag stands inside a code block.

    A block in Markdown or HTML is taken to show how tags are written, and so is one with no
    language on a page outside the five documents.
    """

    name = "tag-in-code"
    clause = "DOC-COMP-03"
    why = "The reader sees the tag in the code, copies it, and gets every product's lines at once."
    remedy = "Give each product a block of its own, with the tags around it."
    blind_spot = "An end tag that is in the block by itself, which `tag-unpaired` reports."
    example = Example(
        "docs/notes.md",
        failing=f"```cpp\n{_TAGGED.format('Fill(sums);')}\n```",
        passing=_TAGGED.format("```cpp\nFill(sums);\n```"),
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for fence in page.fences:
            is_shown = fence.language in _SHOWS_MARKUP or (
                fence.language in ("", "text") and not page.document
            )
            # In a <pre>, a comment is still a comment.
            for tag in (
                ()
                if is_shown or not _OPENER.search(fence.code)
                else _OPENER.finditer(page.text, *fence.span)
            ):
                yield problem(
                    page, tag.start(), "the tag is in a code block, where it is only text"
                )
