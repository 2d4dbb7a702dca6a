from collections.abc import Iterator

from doclint.analysis.products import product_names, support_lines, tag_at, tags_of, values_named
from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page, span_at
from doclint.markdown.terms import terms
from doclint.rules.base import Example, Rule


class ProductProse(Rule):
    """A paragraph or list item speaks of some products outside any product tag.

    The rule reads the five documents, except the Migration Guide, whose subject is the contrast
    between products. Headings, tables, code and the text of links are left alone, and so is a
    passage that names every product or has one of `words.illustration`.
    """

    name = "product-prose"
    clause = "DOC-COMP-03"
    why = "The product selector can't hide the text, so readers apply it to the wrong hardware."
    remedy = "Put what holds for each product between a pair of tags for it."
    blind_spot = "Differences that are told by architecture version, or not at all."
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="On Ascend 950PR the left matrix is in the Nz layout.",
        passing='<!-- npu="950" id1 -->\nOn Ascend 950PR the left matrix is in the Nz layout.\n'
        "<!-- end id1 -->",
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        seen, tags = set(), tags_of(page)
        for name, (at, _) in (
            product_names(config).find(page.prose) if page.document not in ("", "migration") else ()
        ):
            block = None if tag_at(tags, at) else page.block_at(at)
            if not block or block in seen or block.kind not in ("paragraph", "item"):
                continue
            if page.link_at(at) or span_at(page.code_spans, at):
                continue
            seen.add(block)
            if any(
                line.start == block.start and line.values for line in support_lines(page, config)
            ):
                continue  # That is for product-untagged.
            text = page.plain(block.start, block.end)
            values, is_example = (
                values_named(text, config),
                terms(config.words.illustration).any_in(text),
            )
            if len(values) < len(config.products) and not is_example:
                yield problem(
                    page,
                    at,
                    f"the text on '{name}' is outside any product tag",
                    ",".join(sorted(values)),
                )
