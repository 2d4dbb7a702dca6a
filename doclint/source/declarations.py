"""What is kept of a header, as plain data."""

from typing import NamedTuple


class Parameter(NamedTuple):
    type: str
    """Without `const`, `&` and namespaces, and with `?` for each parameter of a template."""
    name: str


class Assertion(NamedTuple):
    line: int
    types: tuple[str, ...]


class Function(NamedTuple):
    path: str
    line: int
    scope: str
    """Its namespaces and classes, joined by `::`."""
    name: str
    parameters: tuple[Parameter, ...]
    is_hidden: bool = False
    """Whether it is a private or protected member."""
    has_body: bool = False
    calls: tuple[str, ...] = ()
    """The functions in its body whose names start like its own, as `AddImpl` in `Add`."""
    assertions: tuple[Assertion, ...] = ()
    """The types that it demands of its template's parameters. Empty unless that is certain."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class Header(NamedTuple):
    functions: list[Function]
    aliases: list[tuple[str, str]]
    """Each name that `using`, `typedef` or `#define` gives to a type."""
    names: set[str]
    """Every identifier outside comments and strings."""
