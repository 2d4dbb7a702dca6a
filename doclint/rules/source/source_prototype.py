from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from doclint.analysis.prototypes import Pairs, page_prototypes, prototypes
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.rules.base import Example, Rule
from doclint.source.declarations import Function, Parameter
from doclint.source.library import Library, remembered

_PAGE = "# Fill\n\n## Prototype\n\n```cpp\nvoid Fill(float* dst, float value{})\n```"
_OURS_FOR_EACH_OTHER = 4


class SourcePrototype(Rule):
    """A prototype matches no declaration in the headers.

    The number and the types of the parameters are compared. Their names, defaults, `const`, `&`,
    qualifiers such as `__ubuf__` and the return type are not, and aliases are followed.

    A name that the headers lack is reported if it is nearly a function's, or if four in five of the
    other pages in its folder match. Elsewhere the pages are taken to describe another library.
    """

    name = "source-prototype"
    clause = "DOC-COMP-00"
    why = (
        "Readers write their calls from the prototype, so they miss a parameter or meet a "
        "compiler's error."
    )
    remedy = "Copy the declaration that the message points to."
    blind_spot = (
        "Operators, declarations that a macro makes from its arguments, and a prototype that fits "
        "a namesake in another class. Every branch of an `#if` counts."
    )
    facts = (page_prototypes,)
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE.format(""),
        passing=_PAGE.format(", int count = 1"),
        settings='source.headers = ["include"]',
        others=(("include/fill.h", "void Fill(float* dst, float value, int count = 1);"),),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        shown = site.shared(prototypes)
        matched = {prototype.page.path for prototype in shown if prototype.matches}
        unmatched = {prototype.page.path for prototype in shown} - matched
        ours, others = (
            Counter(folder for path in pages for folder in _folders(path))
            for pages in (matched, unmatched)
        )
        for prototype in (prototype for prototype in shown if not prototype.matches):
            folders = _folders(prototype.page.path)
            folder = next((f for f in folders if ours[f] + others[f] > 1), folders[0])
            is_ours = ours[folder] >= _OURS_FOR_EACH_OTHER * (others[folder] - 1)
            if message := _mismatch(site.library, prototype.name, prototype.pairs, is_ours=is_ours):
                types = ", ".join(pair[0] for pair in prototype.pairs)
                subject = f"{prototype.name}({types})"
                yield Problem(prototype.page.path, prototype.line, 1, message, subject)


def _folders(path: str) -> list[str]:
    """Those above a page, from its own to the root."""
    return [*accumulate(path.split("/")[:-1], "{}/{}".format, initial=".")][::-1]


def _likeness(shown: tuple[Parameter, ...], function: Function) -> tuple[int, int]:
    declared = function.parameters
    names = {parameter.name for parameter in shown} & {parameter.name for parameter in declared}
    same = sum(a.type == b.type for a, b in zip(shown, declared, strict=False))
    return len(names) + same - abs(len(shown) - len(declared)), -len(declared)


@remembered
def _mismatch(library: Library, name: str, shown_pairs: Pairs, *, is_ours: bool) -> str | None:
    shown = tuple(map(Parameter._make, shown_pairs))
    if library.is_external(name):
        return None
    if not library.has(name):
        hint = library.hint(name, 0.8) if is_ours else library.hint(name, 0.9, of_functions=True)
        return f"the headers declare no '{name}'{hint}" if is_ours or hint else None
    public = library.public(name)
    if not public:
        return None
    closest = max(public, key=lambda function: _likeness(shown, function))
    declared = closest.parameters
    # An inner header may have the overload. That is no excuse for cutting the public one short.
    is_cut_short = len(shown) > 1 and declared[: len(shown)] == shown
    inner = library.functions(name)
    if not is_cut_short and any(library.same_parameters(shown, f.parameters) for f in inner):
        return None
    if len(shown) != len(declared):
        difference = f"has {len(declared)} parameter{'s' * (len(declared) != 1)}, not {len(shown)}"
        if lacking := [
            p.name for p in declared if p.name and p.name not in {q.name for q in shown}
        ]:
            difference += f" (the page lacks {', '.join(lacking)})"
    else:
        pairs = zip(shown, declared, strict=True)
        ours, theirs = next((a, b) for a, b in pairs if not library.same_type(a.type, b.type))
        difference = f"takes '{theirs.name}' as {theirs.type}, not {ours.type}".replace("?", "T")
    return f"no declaration of '{name}' matches; the nearest, at {closest.place}, {difference}"
