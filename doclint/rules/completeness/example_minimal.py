from collections.abc import Iterator

from doclint.analysis.code import kernel_snippets, snippets
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule


def shortest_snippet(page: Page, config: Config) -> tuple[int, bool] | None:
    """On a page that needs a Minimal example: its lines, and whether the page shows a kernel."""
    if not page.kinds & {"paradigm", "case"}:
        return None
    shortest = min((fence.length for fence in snippets(page)), default=0)
    return shortest, bool(kernel_snippets(page, config))


class ExampleMinimal(Rule):
    """A paradigm or a practice case has no Minimal example, or no link to a complete one.

    A Minimal example is a snippet of fewer than 30 lines; nothing needs marking. Paradigms are the
    guide's pages with one of `words.paradigm` in the title and those under `pages.paradigm`. Cases
    are the practice pages that show a kernel and those under `pages.case`.
    """

    name = "example-minimal"
    clause = "DOC-COMP-01"
    why = "The core of a technique is lost in a long listing, and a fragment alone can't be run."
    remedy = "Show the core of the kernel in a short snippet, and link to the whole."
    blind_spot = "Whether the short snippet is the one that shows the paradigm."
    facts = (shortest_snippet,)
    example = Example(
        "docs/programming_guide/queues.md",
        failing="# The queue paradigm\n\nStages hand tiles on through queues.",
        passing="# The queue paradigm\n\nStages hand tiles on, as in [Add](../../examples/add):\n\n"
        "```cpp\nqueue.EnQue(tile);\n```",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        limit = site.config.limits.minimal_lines
        for page, found in site.facts(shortest_snippet):
            lines, shows_kernel = found or (0, False)
            if not lines or lines >= limit:
                has = f"its shortest snippet has {lines} lines" if lines else "it has no snippet"
                yield page.problem(f"the page needs a Minimal example, under {limit} lines; {has}")
            elif not (shows_kernel or site.reaches_sample(page.path)):
                # A kernel without the link is for snippet-link to report.
                yield page.problem("the Minimal example has no link to a complete one", "link")
