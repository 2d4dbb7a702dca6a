"""The C++ prototypes that API pages show, and the declarations that they stand for."""

from collections.abc import Iterator
from typing import NamedTuple

from doclint.analysis.code import is_cpp
from doclint.config.schema import Config
from doclint.index.record import Record
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names
from doclint.source.declarations import Function, Parameter

Row = tuple[int, str, tuple[tuple[str, ...], ...]]


class Prototype(NamedTuple):
    page: Record
    line: int
    name: str
    parameters: tuple[Parameter, ...]
    matches: list[Function]
    """The public declarations with the same types of parameters."""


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


def _prototypes(site: Site) -> Iterator[Prototype]:
    for page, rows in site.facts(page_prototypes):
        for line, name, pairs in rows:
            parameters, library = tuple(map(Parameter._make, pairs)), site.library
            declared = library.public(name)
            same = [f for f in declared if f.parameters == parameters] or [
                f for f in declared if library.same_parameters(parameters, f.parameters)
            ]
            yield Prototype(page, line, name, parameters, same)


def prototypes(site: Site) -> list[Prototype]:
    return list(_prototypes(site))
