"""A place in the user's source."""

from typing import NamedTuple


class _Line(NamedTuple):
    file: str
    line: int


class Site(_Line):
    """A line of the user's source. Sites with other callers are still equal."""

    callers: tuple["Site", ...] = ()
    """The lines through which the kernel reached it, innermost first."""

    column: int | None = None
    """Where on the line its call starts, in bytes, if the language knows."""

    def called_from(self, callers: tuple["Site", ...]) -> "Site":
        site = Site(*self)
        site.callers = callers
        return site
