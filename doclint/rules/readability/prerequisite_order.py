from collections.abc import Iterator

from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.index.urls import relative_url
from doclint.rules.base import Example, Rule


class PrerequisiteOrder(Rule):
    """A page neither follows its prerequisite in the nav nor links to it.

    `prerequisites` lists, for each page, the pages to read first. A cycle among them is refused as
    bad configuration.
    """

    name = "prerequisite-order"
    clause = "DOC-READ-04"
    why = "The reader meets a page before what it builds on, with no pointer back."
    remedy = "Move the page after its prerequisite, or link to the prerequisite near the top."
    blind_spot = "Prerequisites that nobody listed."
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="# Tiles",
        passing="# Tiles\n\nRead [Kernels](kernels.md) first.",
        settings="[prerequisites]\n"
        '"docs/programming_guide/tiles.md" = ["docs/programming_guide/kernels.md"]',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        order, find = site.nav_order, site.tree.find
        for name, needs in site.config.prerequisites.items():
            page = site.pages.get(find(name) or "")
            for need in filter(None, map(find, needs)):
                if page is None or page.unreadable or site.links_to(page.path, need):
                    continue
                if order.get(need, len(order)) >= order.get(page.path, -1):
                    url = relative_url(page.path, need)
                    message = (
                        f"the page needs {url}, but neither follows it in the nav nor links to it"
                    )
                    yield page.problem(message, need)
