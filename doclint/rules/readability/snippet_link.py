import re
from collections.abc import Iterator

from doclint.analysis.api_names import qualified_call
from doclint.analysis.code import TEACHING, is_cpp, kernel_snippets, without_comments
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Fence, Page
from doclint.markdown.terms import terms
from doclint.rules.base import Example, Rule

_PAGE = """This kernel takes a tile through three stages:

```cpp
__global__ void add() {
    CopyIn();
    Compute();
    CopyOut();
}
```"""
_CALL = re.compile(r"\)[ \t]*;|^[ \t]+\S.*\)[ \t]*$(?!\s*\{)", re.MULTILINE)
_WORKING_CALLS = 3
_PROCESS_CALLS = 4


def _is_shown_as_wrong(page: Page, fence: Fence, config: Config) -> bool:
    introduction = page.passage(fence.start - 1)
    return terms(config.words.counterexample).any_in(page.plain(*introduction))


def _does_work(fence: Fence) -> bool:
    """A kernel with next to nothing in it only illustrates syntax."""
    return len(_CALL.findall(without_comments(fence.code))) >= _WORKING_CALLS


def _is_process(page: Page, fence: Fence, config: Config) -> bool:
    """Whether C++ strings several APIs together."""
    if page.document not in TEACHING or not is_cpp(fence):
        return False
    calls = qualified_call(config).findall(without_comments(fence.code))
    return len(calls) >= _PROCESS_CALLS and len(set(calls)) > 1


def first_excerpt(page: Page, config: Config) -> tuple[int, int] | None:
    """Where a page first shows a kernel, unless a snippet is a whole program."""
    kernels = kernel_snippets(page, config) if page.document in TEACHING else []
    shown = list(filter(_does_work, kernels))
    shown = shown or [fence for fence in page.fences if _is_process(page, fence, config)]
    shown = [fence for fence in shown if not _is_shown_as_wrong(page, fence, config)]
    launch = terms(config.words.launch)
    whole = (fence for fence in page.fences if "..." not in fence.code)
    if not shown or any(
        " main(" in f.code or (f in kernels and launch.any_in(f.code)) for f in whole
    ):
        return None
    return page.position(shown[0].start)


class SnippetLink(Rule):
    """A page shows part of a kernel and does not link to a complete example.

    Such code has one of `words.kernel` and three calls, or is C++ with four calls that a namespace
    qualifies.

    Complete examples are the paths and URLs under `samples`, and the pages that include a file from
    there. One link serves the whole page. A page needs none if it includes a sample itself, or has
    a snippet with no `...` that has a `main` function, or defines and launches a kernel. Code that
    is introduced by one of `words.counterexample` needs no link.
    """

    name = "snippet-link"
    clause = "DOC-READ-03"
    why = "A fragment can't be built, so the reader has to guess all that surrounds it."
    remedy = "Link to the sample that the snippet comes from."
    blind_spot = "Shorter snippets, and whether the sample is the right one."
    facts = (first_excerpt,)
    example = Example(
        "docs/programming_guide/tiles.md",
        failing=_PAGE,
        passing=f"{_PAGE}\n\n[Add](../../examples/add) is a complete one.",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for page, place in site.facts(first_excerpt):
            if place and not site.reaches_sample(page.path):
                message = "the page shows kernel code but never links to a complete example"
                yield Problem(page.path, *place, message)
