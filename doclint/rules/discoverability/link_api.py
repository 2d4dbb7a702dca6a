from collections.abc import Iterator

from doclint.analysis.api_links import API_FACTS, unlinked_apis
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkApi(Rule):
    """Getting Started or the Migration Guide names an API without a link to the API Reference.

    The nine numbered link rules leave these two documents out, but the table of the five documents
    asks for the link. Names are found as for `link-l1`.
    """

    name = "link-api"
    clause = "DOC-DISC-01"
    why = "A beginner who meets a new name has to search for its parameters and constraints."
    remedy = "Link the first mention to the page of the API."
    autofix = "adds the link if the name has only one page."
    blind_spot = "APIs that appear only in code blocks."
    facts = API_FACTS
    example = Example(
        "docs/getting_started/hello.md",
        failing="DataCopy brings the data in.",
        passing="[DataCopy](../api/DataCopy.md) brings the data in.",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_apis(site, "tutorial", "migration")
