import re
from collections.abc import Iterator
from functools import cache

from doclint.analysis.code import is_cpp
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.rules.base import Example, Rule
from doclint.source.cleaning import without_comments

_PAGE = "Go back to the usual mode:\n\n```cpp\nAscendC::{}();\n```"
_TYPE_DEFINITION = re.compile(r"(?:struct|class) +(\w+)\s*[{:]")
_DEFINITION = re.compile(r"\b(?:void|struct|class|define|namespace|\w+_t|float|bool|int) +(\w+)")


@cache
def _uses(config: Config) -> re.Pattern[str]:
    def start(word: str) -> str:
        """A plain first character lets the regex engine skip ahead."""
        return rf"{re.escape(word)}(?<![\w:.>].{{{len(word)}}})"

    call = r"\w+(?=\s*(?:<[^;()]*>\s*)?\()"
    forms = [rf"{start(namespace)}(?:::\w+)+" for namespace in config.words.namespaces]
    forms += [start(prefix) + call for prefix in config.source.prefixes]
    return re.compile("|".join(forms) or "(?!)", re.ASCII)


def names_in_code(page: Page, config: Config) -> dict[str, tuple[int, int]]:
    """Where the page's C++ first uses each name that should be the library's."""
    found: dict[str, tuple[int, int]] = {}
    if not config.source.headers or (config.has_documents and not page.document):
        return found
    blocks = [(fence, without_comments(fence.code)) for fence in page.fences if is_cpp(fence)]
    for fence, code in blocks:
        for use in _uses(config).finditer(code):
            for name in use[0].split("::")["::" in use[0] :]:
                if name not in found:
                    start = page.line_of_code(fence, code.count("\n", 0, use.start()) + 1)
                    found[name] = page.position(max(page.text.find(name, start, fence.end), start))
    whole = "\n".join(code for _, code in blocks)
    own = set(_DEFINITION.findall(whole)) if found else set()
    return {name: place for name, place in found.items() if name not in own}


def defined_types(page: Page, config: Config) -> set[str]:
    """A reader's own types, which the other pages of a topic go on to use."""
    code = (fence.code for fence in page.fences if config.source.headers and is_cpp(fence))
    return {name for text in code for name in _TYPE_DEFINITION.findall(text)}


class SourceName(Rule):
    """A snippet uses an API name that the headers lack.

    The names are those after one of `words.namespaces` and `::`, and calls that start with one of
    `source.prefixes`, unless the page defines them itself.
    """

    name = "source-name"
    clause = "DOC-READ-03"
    why = "Readers paste snippets, and this one does not compile."
    remedy = "Use the name that the headers have, or list it under `source.external`."
    blind_spot = (
        "Members, names without a namespace, types that some page defines, "
        "and a name in the wrong namespace."
    )
    facts = (names_in_code, defined_types)
    example = Example(
        "docs/programming_guide/masks.md",
        failing=_PAGE.format("SetMaskNormal"),
        passing=_PAGE.format("SetMaskNorm"),
        settings='source.headers = ["include"]',
        others=(("include/mask.h", "namespace AscendC {\nvoid SetMaskNorm();\n}"),),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        own = {name for _, names in site.facts(defined_types) for name in names}
        for page, uses in site.facts(names_in_code):
            library = site.library
            for name, place in uses.items():
                if not library.has(name) and name not in own and not library.is_external(name):
                    message = f"the headers have no '{name}'{library.hint(name, 0.75)}"
                    yield Problem(page.path, *place, message, name)
