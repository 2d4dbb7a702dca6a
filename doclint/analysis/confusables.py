"""Where pages mix the concepts of a confusable group, and where they tell them apart."""

from collections.abc import Iterator
from functools import lru_cache

from doclint.config.schema import Config, Subject
from doclint.index.site import Site
from doclint.markdown.page import DIAGRAM_LANGUAGES, Page
from doclint.markdown.terms import terms


def label(group: Subject) -> str:
    return ", ".join(group.names)


@lru_cache(maxsize=1)
def _groups_on(page: Page, config: Config) -> list[Subject]:
    """A quick way to pass over most pages: all of a built-in group's words must be there."""

    def is_there(name: str) -> bool:
        # A plain lower-case word matches in any case. Underscores may be escaped.
        return (
            terms((name,)).any_in(page.text)
            if name.isalpha() and name.islower()
            else name.strip("_") in page.text
        )

    return [
        group
        for group in config.confusable
        if not group.is_built_in or all(map(is_there, reversed(group.names)))
    ]


def _exhibits(page: Page) -> Iterator[str]:
    """The text of each table and diagram."""
    for table in page.tables:
        yield "\n".join(page.plain(*cell) for row in table.rows for cell in row)
    yield from (link.text for link in page.links if "image" in link.kind)
    yield from (fence.code for fence in page.fences if fence.language in DIAGRAM_LANGUAGES)
    yield from (page.text[start:end] for start, end in page.drawings)


def distinguished(page: Page, config: Config) -> set[str]:
    """The groups that one table or diagram of this page names in full."""
    groups = _groups_on(page, config)
    exhibits = list(_exhibits(page)) if groups else []
    return {
        label(group)
        for group in groups
        if any(terms(group.names).named_in(text) >= set(group.names) for text in exhibits)
    }


def mixed(page: Page, config: Config) -> dict[str, tuple[int, int]]:
    """For each group, the first paragraph or list item that mixes its concepts."""
    found: dict[str, tuple[int, int]] = {}
    for group in _groups_on(page, config) if page.document or not config.has_documents else ():
        needed, last, names = len(group.names) if group.is_built_in else 2, None, set[str]()
        for name, (start, _) in terms(group.names).find(page.prose):
            block, passage = page.block_at(start), page.passage(start)
            if not block or block.kind not in ("paragraph", "item"):
                continue
            last, names = passage, (names if passage == last else set()) | {name}
            if len(names) >= needed:
                found[label(group)] = page.position(start)
                break
    return found


def comparisons(site: Site, group: Subject) -> list[str]:
    """The pages that tell a group apart: only its own page, if the settings name one."""
    found = (page for page, groups in site.facts(distinguished) if label(group) in groups)
    pages = [page.path for page in found if page.document or not group.is_built_in]
    return [path for path in pages if not group.page or path == site.tree.find(group.page)]
