from collections.abc import Iterator

from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class ClickDepth(Rule):
    """A page is more than three links from the home page, or can't be reached from it.

    Only links written on pages count, since a generated sidebar puts every page one click away
    without leading anyone there. The pages under `nav` count as one link from home.
    """

    name = "click-depth"
    clause = "DOC-DISC-00"
    opt_in = True
    why = "A reader who browses gives up before reaching the page."
    remedy = "Link the page from the index of its part. `limits.clicks` sets the limit."
    blind_spot = "Whether a reader can tell which link to follow."
    example = Example(
        "docs/index.md",
        failing="# Home",
        passing="# Home\n\nStart with [tiles](guide/tiles.md).",
        settings='documents.guide = ["docs/guide"]',
        others=(("docs/guide/tiles.md", "# Tiles"),),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        limit = site.config.limits.clicks
        for page in site.destinations if site.clicks else ():
            clicks = site.clicks.get(page.path)
            if clicks is None:
                yield page.problem("no chain of links leads here from the home page")
            elif clicks > limit:
                yield page.problem(f"the page is {clicks} links from home; the limit is {limit}")
