"""What a rule is. Subclassing `Rule` with a name registers it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.markdown.page import Page

if TYPE_CHECKING:
    from doclint.index.site import Site

Fact = Callable[[Page, Config], Any]
"""Gathers from one page what a site-wide rule needs. The result is cached, so it is made of
built-in types only."""

REGISTERED: dict[str, Rule] = {}


class Example(NamedTuple):
    """A page that breaks the rule and the same page put right. The tests run both."""

    path: str
    failing: str
    passing: str
    settings: str = ""
    others: tuple[tuple[str, str], ...] = ()
    """The path and text of each further file that it needs."""


class Rule:
    """The docstring of a subclass is its summary and explanation."""

    name: ClassVar[str]
    alias: ClassVar[str] = ""
    """A second name, for a rule whose first is only a number in the principles."""
    clause: ClassVar[str]
    severity: ClassVar[Literal["error", "warning"]] = "warning"
    opt_in: ClassVar[bool] = False
    why: ClassVar[str]
    """What the fault does to a reader."""
    remedy: ClassVar[str]
    autofix: ClassVar[str] = ""
    """When `--fix` can apply the remedy."""
    fix_writes_links: ClassVar[bool] = True
    blind_spot: ClassVar[str]
    example: ClassVar[Example]
    facts: ClassVar[tuple[Fact, ...]] = ()

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            REGISTERED[cls.name] = cls()

    @property
    def explanation(self) -> str:
        return inspect.cleandoc(type(self).__doc__ or "")

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]

    def check_page(self, page: Page, config: Config) -> Iterable[Problem]:
        """What one page shows by itself. Runs in a worker, and only when the page has changed."""
        return ()

    def check_site(self, site: Site) -> Iterable[Problem]:
        """What needs other pages too. Runs every time, on the records and `facts`."""
        return ()
