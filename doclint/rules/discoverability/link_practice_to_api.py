from collections.abc import Iterator

from doclint.analysis.api_links import API_FACTS, unlinked_apis
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class LinkPracticeToApi(Rule):
    """Operator Practice uses an API without a link to the API Reference.

    Names in the text are found as for `link-l1`. A call in a code block counts too when one of
    `words.namespaces` qualifies it. Code can't hold a link, so for those a link anywhere on the
    page will do.
    """

    name = "link-l4"
    alias = "link-practice-to-api"
    clause = "DOC-DISC-01"
    why = (
        "A reader who adapts the case needs the API's constraints, which the case happens to meet."
    )
    remedy = "Link the first mention, or list the APIs beside the code."
    autofix = "adds the link in text if the name has only one page."
    blind_spot = "Method calls and unqualified calls in code blocks."
    facts = API_FACTS
    example = Example(
        "docs/operator_practice/copy.md",
        failing="Load the tile:\n\n```cpp\nAscendC::DataCopy(tile, x, 128);\n```",
        passing="Load the tile with [DataCopy](../api/DataCopy.md):\n\n"
        "```cpp\nAscendC::DataCopy(tile, x, 128);\n"
        "```",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        return unlinked_apis(site, "practice")
