from collections.abc import Iterator

from doclint.analysis.products import tags_of
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


class TagMalformed(Rule):
    """A product tag is not written as `<!-- npu="VALUE,VALUE" ID -->` or `<!-- end ID -->`.

    The tag's partner is not reported as well. The older form `<cann-filter npu-type="VALUE">` is
    accepted. Tags in code are not read.
    """

    name = "tag-malformed"
    clause = "DOC-COMP-03"
    severity = "error"
    why = "A comment that lacks its `-->` swallows the text after it."
    remedy = "Write the tag with straight double quotes, an id and its closing `-->`."
    blind_spot = "A tag so damaged that it starts with neither `npu` nor `end`."
    example = Example(
        "docs/notes.md",
        failing='<!-- npu="950" id1>\nIt has registers.\n<!-- end id1 -->',
        passing='<!-- npu="950" id1 -->\nIt has registers.\n<!-- end id1 -->',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for at in tags_of(page).malformed:
            written = "".join(page.text[at : at + 60].partition("\n")[0].partition(">")[:2])
            message = f"""'{written}' is neither <!-- npu="VALUE" ID --> nor <!-- end ID -->"""
            yield problem(page, at, message, written)
