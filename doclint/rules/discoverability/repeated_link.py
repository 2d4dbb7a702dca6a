from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


def links_in_paragraphs(page: Page, config: Config) -> set[tuple[int, int]]:
    blocks = ((link, page.block_at(link.start)) for link in page.links if page.document)
    return {
        page.position(link.start)
        for link, block in blocks
        if link.kind == "link" and block and block.kind == "paragraph"
    }


class RepeatedLink(Rule):
    """A paragraph links the same words to the same place in another document again.

    Only the first mention needs the link. Tables and lists are left alone, since readers enter them
    at any row.
    """

    name = "repeated-link"
    clause = "DOC-DISC-01"
    opt_in = True
    why = "Links that add nothing draw the eye from those that do."
    remedy = "Leave the later mention as plain text."
    blind_spot = "The same link under other words, and whether a long page has earned a second one."
    facts = (links_in_paragraphs,)
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="[DataCopy](../api/DataCopy.md) loads.\n\n[DataCopy](../api/DataCopy.md) stores.",
        passing="[DataCopy](../api/DataCopy.md) loads.\n\nDataCopy stores.",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for page, places in site.facts(links_in_paragraphs):
            first: dict[tuple[str, str | None, str], int] = {}
            for link, target in site.links[page.path]:
                crosses = site.document_of(target) not in ("", page.document)
                if not crosses or (link.line, link.column) not in places:
                    continue
                if (key := (link.text, target, link.fragment)) in first:
                    message = f"'{link.text}' is already linked on line {first[key]}"
                    yield page.problem_at(link, message, link.text)
                first.setdefault(key, link.line)
