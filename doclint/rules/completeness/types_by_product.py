from collections.abc import Iterator

from doclint.analysis.data_types import TYPE, supported_products, type_passages
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page
from doclint.markdown.terms import terms
from doclint.rules.base import Example, Rule

_PAGE = """# Fill

- Ascend 950PR: supported
- Kirin X90: supported

## Data Types

{}"""


class TypesByProduct(Rule):
    """An API that several products support has one list of data types, which names no product.

    A list that does hold for all can say so with one of `words.every-product`. A single type is no
    list.
    """

    name = "types-by-product"
    clause = "DOC-COMP-00"
    why = "Types often differ by product, and the reader can't tell whether this list is theirs."
    remedy = "Give each product a tagged line with its types, or say that all products agree."
    blind_spot = "Whether the products really differ, and types outside the Data Types section."
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE.format("half and float."),
        passing=_PAGE.format("- Ascend 950PR: half and float.\n- Kirin X90: half."),
        settings='pages.api = ["docs/api/Fill.md"]',
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        passages = type_passages(page, config) if "api" in page.kinds else []
        for_all = terms(config.words.every_product)
        if any(products or for_all.any_in(text) for _, products, text in passages):
            return
        lists = [start for start, _, text in passages if TYPE.search(text)]
        types = {name for _, _, text in passages for name in TYPE.findall(text)}
        if len(types) > 1 and (count := len(supported_products(page, config))) > 1:
            message = f"the data types are not given by product, though {count} support the API"
            yield problem(page, lists[0], message)
