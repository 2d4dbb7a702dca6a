from collections.abc import Iterator

from doclint.analysis.products import tags_of
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

_NESTED = '<!-- npu="{}" id1 -->\n<!-- npu="950" id2 -->\nNew.\n<!-- end id2 -->\n<!-- end id1 -->'


class TagNesting(Rule):
    """A nested product tag names a product that the tag around it leaves out."""

    name = "tag-nesting"
    clause = "DOC-COMP-03"
    severity = "error"
    why = "The outer tag hides the text from that product's readers, so they never see it."
    remedy = "Add the product to the outer tag, or move the inner pair out."
    blind_spot = "Tags whose outer pair is itself malformed, crossed or never closed."
    example = Example("docs/notes.md", _NESTED.format("A3"), _NESTED.format("A3,950"))

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for pair in tags_of(page).pairs:
            outer = pair.parent
            if not (outer and outer.closer and pair.closer) or outer.damaged or pair.damaged:
                continue
            hidden = [v for v in pair.values if v in config.products and v not in outer.values]
            if hidden and pair.closer < outer.closer:
                message = (
                    f"'{pair.name}' is for {', '.join(hidden)}, which '{outer.name}' leaves out"
                )
                yield problem(page, pair.opener.start, message, pair.name)
