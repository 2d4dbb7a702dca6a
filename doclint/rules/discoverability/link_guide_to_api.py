from collections.abc import Iterator

from doclint.analysis.api_links import API_FACTS, unlinked_apis
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkGuideToApi(Rule):
    """The Programming Guide names an API without a link to the API Reference.

    The names are the titles of API pages, and their subheadings that are all code. A name that
    could be an ordinary word counts only after one of `words.namespaces`, before "API", or as a
    capitalised call in code style. Glossary terms are left out. A link to any page of the name will
    do.
    """

    name = "link-l1"
    alias = "link-guide-to-api"
    clause = "DOC-DISC-01"
    why = "The guide gives an API's purpose but not its constraints, which the reader then misses."
    remedy = "Link the first mention to the page of the API."
    autofix = "adds the link if the name has only one page."
    blind_spot = "A parameter or a type that shares its name with an API, which it reports too."
    facts = API_FACTS
    example = Example(
        "docs/programming_guide/tiles.md",
        failing="Load a tile with DataCopy.",
        passing="Load a tile with [DataCopy](../api/DataCopy.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_apis(site, "guide")
