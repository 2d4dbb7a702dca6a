from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from doclint.config.schema import Config
from doclint.errors import NearMisses
from doclint.fs.tree import is_index
from doclint.index.record import Problem, Record, Reference
from doclint.index.site import Site
from doclint.index.urls import escaped
from doclint.rules.base import Example, Rule


class BrokenAnchor(Rule):
    """The fragment of a link matches no heading or id on its page.

    Ids and `<a name>` are compared exactly. Headings become anchors by the rules under `slug`, and
    one rule that fits is enough. Pages outside the site are read for their anchors too, and a link
    to a folder is looked up in its README. Outside MkDocs' `docs_dir`, GitHub's rule holds.
    """

    name = "broken-anchor"
    clause = "DOC-DISC-00"
    severity = "error"
    why = "The reader lands at the top of a long page, and must search for what the link promised."
    remedy = "Use one of the page's anchors, or give the target an id."
    autofix = "corrects an anchor that differs only by case."
    blind_spot = (
        "Fragments of files that are not Markdown, and of MkDocs pages whose anchors come from the "
        "build: those with `::: module`, or a template's include or call. "
        "Other anchors that a plugin adds are reported unless they are under `ignore-links`."
    )
    example = Example(
        "docs/notes.md",
        failing="See [the limits](#limit).\n\n## Limits",
        passing="See [the limits](#limits).\n\n## Limits",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        hints: dict[str, _Hints] = {}
        for page, link, target, anchors in site.fragments():
            if any(link.fragment in names for names in anchors.values()):
                continue
            if _is_built_in(link.fragment, target, anchors, site.config):
                continue
            if target not in hints:
                hints[target] = _Hints(anchors)
            if same := hints[target].by_lower_case.get(link.fragment.lower()):
                yield _wrong_case(page, link, sorted(same))
                continue
            where = "this page" if target == page.path else f"'{link.url.partition('#')[0]}'"
            close = hints[target].resembling(link)
            hint = f"; did you mean '#{close}'?" if close else ""
            yield page.problem_at(link, f"{where} has no anchor '#{link.fragment}'{hint}", link.url)


def _is_built_in(
    fragment: str, target: str, anchors: dict[str, frozenset[str]], config: Config
) -> bool:
    """Whether the browser, the theme or the repository's host provides it."""
    if fragment.lower() == "top":
        return True
    if config.is_built_by_mkdocs(target):
        return fragment.startswith(("__tabbed_", "__codelineno-", "__span-"))
    own = fragment.removeprefix("user-content-")
    return any(own in names for names in anchors.values()) or (own == "readme" and is_index(target))


class _Hints:
    """The anchors of one page, arranged for finding what a fragment may have meant."""

    def __init__(self, anchors: dict[str, frozenset[str]]) -> None:
        self._names = frozenset[str]().union(*anchors.values())
        self.by_lower_case: dict[str, list[str]] = defaultdict(list)
        # Where slug rules disagree on case, the first that is configured decides.
        for name in anchors[""] | next(names for rule, names in anchors.items() if rule):
            self.by_lower_case[name.lower()].append(name)

    @cached_property
    def _near(self) -> NearMisses:
        # Machine-made ids such as p1234567 resemble each other by chance.
        return NearMisses(name for name in self._names if not name[-5:].isdigit())

    def resembling(self, link: Reference) -> str | None:
        by_text = "-".join(link.text.lower().split()) or "?"
        if by_text in self._names and link.text.lower() not in link.url.lower():
            return by_text
        return self._near.nearest(link.fragment)


def _wrong_case(page: Record, link: Reference, same: list[str]) -> Problem:
    message = f"'#{link.fragment}' differs only by case from the anchor '#{same[0]}'"
    edits = link.respelt(fragment=escaped(same[0])) if len(same) == 1 else ()
    return page.problem_at(link, message, link.url)._replace(edits=edits)
