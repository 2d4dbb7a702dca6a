"""The C++ prototypes that API pages show, and the declarations that they stand for."""

from typing import NamedTuple

from doclint.analysis.code import is_cpp
from doclint.config.schema import Config
from doclint.index.record import Record
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names
from doclint.source.declarations import Parameter
from doclint.source.library import Library, remembered

Pairs = tuple[tuple[str, ...], ...]
"""The type and name of each parameter."""
Row = tuple[int, str, Pairs]


class Prototype(NamedTuple):
    page: Record
    line: int
    name: str
    pairs: Pairs
    matches: frozenset[tuple[str, str]]
    """The scope and name of each public declaration with the same types of parameters."""


def page_prototypes(page: Page, config: Config) -> list[Row]:
    if (page.document != "api" and "api" not in page.kinds) or not config.source.headers:
        return []
    from doclint.source.parse import read_prototypes

    rows = []
    for _, span in page.sections(heading_names(config.headings.prototype)):
        for fence in page.fences_in(span):
            if is_cpp(fence) or not fence.language:
                for function in read_prototypes(fence.code, config.source):
                    line, _ = page.position(page.line_of_code(fence, function.line))
                    rows.append((line, function.name, tuple(map(tuple, function.parameters))))
    return rows


@remembered
def _matches(library: Library, name: str, pairs: Pairs) -> frozenset[tuple[str, str]]:
    parameters, declared = tuple(map(Parameter._make, pairs)), library.public(name)
    same = [f for f in declared if f.parameters == parameters] or [
        f for f in declared if library.same_parameters(parameters, f.parameters)
    ]
    return frozenset((function.scope, name) for function in same)


def prototypes(site: Site) -> list[Prototype]:
    return [
        Prototype(page, line, name, pairs, _matches(site.library, name, pairs))
        for page, rows in site.facts(page_prototypes)
        for line, name, pairs in rows
    ]
