import re
from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

_LEFT_AS_TEXT = re.compile(
    r"\]\((https?://[^()\s\0]{1,500}|[^(){}\n\0]{1,300}\.md(?:#[^()\s\0]{0,200})?)\)"
)


class UnrenderedLink(Rule):
    """Something written as a link is shown as plain text.

    Markdown is not read inside a block of raw HTML, and a path with a space needs `%20` or angle
    brackets.
    """

    name = "unrendered-link"
    clause = "DOC-DISC-00"
    why = "Readers see brackets and a path that they can't follow, and no link checker notices."
    remedy = "Use `<a href>` inside HTML, end the HTML with a blank line, or escape the space."
    blind_spot = "Links in code blocks, and links to files that are not Markdown."
    example = Example(
        "docs/notes.md",
        failing="<div>Start at [home](index.md).</div>",
        passing='<div>Start at <a href="index.md">home</a>.</div>',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for match in _LEFT_AS_TEXT.finditer(page.prose):
            at = match.start()
            opener = page.prose.rfind("[", max(page.passage(at).start, at - 300), at)
            if opener < 0 or page.in_code(at) or "\\" in page.text[opener - 1] + page.text[at - 1]:
                continue
            block = page.block_at(at)
            why = ", because it is inside raw HTML" if block and block.kind == "html" else ""
            yield problem(page, opener, f"the link to '{match[1]}' shows as text{why}", match[1])
