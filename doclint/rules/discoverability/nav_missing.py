from collections.abc import Iterator

from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class NavMissing(Rule):
    """A page is not in the nav, so readers who browse never meet it.

    Where the nav is made of lists, only pages of the five documents need an entry. A page that
    another includes as a snippet needs none.
    """

    name = "nav-missing"
    clause = "DOC-DISC-00"
    why = "Only a search or a chance link leads to the page."
    remedy = "Add an entry, or list the page under `pages.unlisted` or MkDocs' `not_in_nav`."
    blind_spot = (
        "A site without a nav, or with a plugin that builds it, such as `literate-nav` or `i18n`, "
        "is not checked. Neither is the folder of Material's blog."
    )
    example = Example(
        "docs/contents.md",
        failing="- [Home](index.md)",
        passing="- [Home](index.md)\n- [Tiles](guide/tiles.md)",
        settings='nav = ["docs/contents.md"]\ndocuments.guide = ["docs/guide"]',
        others=(("docs/guide/tiles.md", "# Tiles"),),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for page in site.destinations if site.nav else ():
            if page.path not in site.nav_order:
                yield page.problem("the page is not in the nav")
