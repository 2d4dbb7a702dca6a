from collections.abc import Iterator

from doclint.analysis.products import support_lines
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule

_LINE = '<!-- npu="{}" id1 -->\n- Ascend 950PR/Ascend 950DT: supported\n<!-- end id1 -->'


class ProductMismatch(Rule):
    """A support line stands in the tag of another product.

    A support line is a list item made of product names, a colon and one of `words.supported` or
    `words.unsupported`. Other text is left alone, because it often names a product for contrast.
    """

    name = "product-mismatch"
    clause = "DOC-COMP-03"
    severity = "error"
    why = "Readers who select a product are shown another product's answer."
    remedy = "Correct the tag's value or the product's name."
    blind_spot = "Products named in running text or tables, and whether the line is true."
    example = Example("docs/notes.md", failing=_LINE.format("A3"), passing=_LINE.format("950"))

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        for start, subject, values, _, tag in support_lines(page, config):
            if not (values and tag and tag.closer) or tag.damaged:
                continue
            if values.isdisjoint(tag.values) and all(v in config.products for v in tag.values):
                right, given = ",".join(sorted(values)), ",".join(tag.values)
                message = f"""'{subject}' belongs in npu="{right}", but its tag says "{given}\""""
                yield problem(page, start, message, subject)
