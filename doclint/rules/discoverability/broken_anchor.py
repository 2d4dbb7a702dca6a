from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.errors import nearest
from doclint.fs.tree import is_index
from doclint.index.record import Problem, Record, Reference
from doclint.index.site import Site
from doclint.index.urls import escaped
from doclint.rules.base import Example, Rule


class BrokenAnchor(Rule):
    """The fragment of a link matches no heading or id on its page.

    Ids and `<a name>` are compared exactly. Headings become anchors by the rules under `slug`, and
    one rule that fits is enough. Pages outside the site are read for their anchors too, and a link
    to a folder is looked up in its README.
    """

    name = "broken-anchor"
    clause = "DOC-DISC-00"
    severity = "error"
    remedy = "Use one of the page's anchors, or give the target an id."
    autofix = "corrects an anchor that differs only by case."
    blind_spot = (
        "Fragments of files that are not Markdown, and of MkDocs pages whose anchors come from the "
        "build: those with `::: module`, a template's include or call, or tabs with `slugify`. "
        "Other anchors that a plugin adds are reported unless they are under `ignore-links`."
    )
    example = Example(
        "docs/notes.md",
        failing="See [the limits](#limit).\n\n## Limits",
        passing="See [the limits](#limits).\n\n## Limits",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        hints: dict[tuple[str, str], str | None] = {}
        for page, link, target, anchors in site.fragments():
            if any(link.fragment in names for names in anchors.values()):
                continue
            if _is_built_in(link.fragment, target, anchors, site.config):
                continue
            lower = link.fragment.lower()
            # Where slug rules disagree on case, the first that is configured decides.
            preferred = anchors[""] | anchors[site.config.slug[0]]
            if same := [name for name in preferred if name.lower() == lower]:
                yield _wrong_case(page, link, sorted(same))
                continue
            if (key := (target, link.fragment + link.text)) not in hints:
                hints[key] = _resembling(link, frozenset().union(*anchors.values()))
            where = "this page" if target == page.path else f"'{link.url.partition('#')[0]}'"
            hint = f"; did you mean '#{hints[key]}'?" if hints[key] else ""
            yield page.problem_at(link, f"{where} has no anchor '#{link.fragment}'{hint}", link.url)


def _is_built_in(
    fragment: str, target: str, anchors: dict[str, frozenset[str]], config: Config
) -> bool:
    """Whether the browser, the theme or the repository's host provides it."""
    if fragment.lower() == "top":
        return True
    if config.mkdocs:
        return fragment.startswith(("__tabbed_", "__codelineno-", "__span-"))
    own = fragment.removeprefix("user-content-")
    return any(own in names for names in anchors.values()) or (own == "readme" and is_index(target))


def _resembling(link: Reference, names: frozenset[str]) -> str | None:
    by_text = "-".join(link.text.lower().split()) or "?"
    if by_text in names and link.text.lower() not in link.url.lower():
        return by_text
    # Machine-made ids such as p1234567 resemble each other by chance.
    return nearest(link.fragment, (name for name in names if not name[-5:].isdigit()))


def _wrong_case(page: Record, link: Reference, same: list[str]) -> Problem:
    message = f"'#{link.fragment}' differs only by case from the anchor '#{same[0]}'"
    edits = link.respelt(fragment=escaped(same[0])) if len(same) == 1 else ()
    return page.problem_at(link, message, link.url)._replace(edits=edits)
