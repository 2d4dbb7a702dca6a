from collections.abc import Iterator

from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule


class UnreadablePage(Rule):
    """A page could not be read, so nothing on it was checked.

    The causes are an encoding other than UTF-8, UTF-16 or UTF-32, a symlink that dangles or loops,
    a file without read permission, a page larger than `limits.page-bytes`, and more than 100 nested
    quotes or 50 nested lists. The run goes on, and links to the page are accepted. This rule runs
    whatever `--select` says.
    """

    name = "unreadable-page"
    clause = "general"
    severity = "error"
    why = "Any fault on the page would otherwise pass in silence."
    remedy = "Remove the cause that the message names, or list the page under `exclude`."
    blind_spot = "Text in another encoding whose bytes happen to be valid UTF-8."
    example = Example(
        "notes/long.md",
        failing="# Notes\n\nThis page is longer than the limit allows.",
        passing="# Notes",
        settings='include = ["notes"]\nlimits.page-bytes = 50',
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        for page in site.checked.values():
            if page.unreadable:
                line, reason = page.unreadable
                yield Problem(page.path, line, 1, f"not checked, because {reason}")
