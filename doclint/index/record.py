"""What is kept of a page once it has been read, and what rules report."""

from typing import Any, NamedTuple

from doclint.config.schema import NavEntry
from doclint.markdown.page import Page


class Edit(NamedTuple):
    """Replace `old`, which must stand at this line and column, by `new`."""

    line: int
    column: int
    old: str
    new: str


class Problem(NamedTuple):
    """What a rule found. The run adds the rule's name and severity to make a `Finding`."""

    path: str
    line: int
    column: int
    message: str
    subject: str = ""
    """What it is about, free of positions and hints, so that a baseline can recognise it."""
    edits: tuple[Edit, ...] = ()


def problem(
    page: Page, offset: int, message: str, subject: str = "", edits: tuple[Edit, ...] = ()
) -> Problem:
    return Problem(page.path, *page.position(offset), message, subject, edits)


class Finding(NamedTuple):
    path: str
    line: int
    column: int
    rule: str
    clause: str
    severity: str
    message: str
    subject: str
    edits: tuple[Edit, ...]


class Reference(NamedTuple):
    """A link or an image."""

    line: int
    column: int
    passage: int
    """Where its paragraph, list item or table row begins; orders it against mentions."""
    kind: str
    text: str
    url: str
    target: str
    """The path it names, relative to the root. Empty for other sites and ignored links."""
    fragment: str
    written: tuple[int, int, str] | None
    """The line, column and spelling of the URL, unless it comes from an include."""

    def respelt(self, *, path: str = "", fragment: str = "") -> tuple[Edit, ...]:
        """The edit that gives the URL another path or fragment, if it can be edited."""
        if self.written is None:
            return ()
        line, column, old = self.written
        address, mark, old_fragment = old.partition("#")
        if path:
            address = path + "".join(address.partition("?")[1:])
        return (Edit(line, column, old, address + mark + (fragment or old_fragment)),)


class Suppression(NamedTuple):
    line: int
    column: int
    selector: str
    first: int
    last: int
    """The lines it covers."""


class Record(NamedTuple):
    path: str
    document: str
    kinds: frozenset[str]
    title: str
    title_line: int
    anchors: dict[str, str]
    """As `anchors_of` gives them, each set joined by newlines."""
    references: list[Reference]
    nav: list[NavEntry]
    suppressions: list[Suppression]
    problems: dict[str, list[Problem]]
    """By rule, for the rules that need only this page."""
    facts: dict[str, Any]
    """What the site-wide rules gathered here, by the name of the fact."""
    includes: dict[str, str]
    """Each include, and the path of its file if there is one."""
    unreadable: tuple[int, str] | None = None
    """The line and the reason, if the page could not be read."""

    @classmethod
    def of_unreadable(cls, path: str, document: str, line: int, reason: str) -> "Record":
        return cls(path, document, frozenset(), "", 1, {}, [], [], [], {}, {}, {}, (line, reason))

    def problem(self, message: str, subject: str = "") -> Problem:
        """A problem with the page as a whole, placed at its title."""
        return Problem(self.path, self.title_line, 1, message, subject)

    def problem_at(self, reference: Reference, message: str, subject: str) -> Problem:
        return Problem(self.path, reference.line, reference.column, message, subject)
