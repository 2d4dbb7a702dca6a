import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from doclint.analysis.data_types import TYPE, supported_products, type_passages
from doclint.analysis.prototypes import Prototype, page_prototypes, prototypes
from doclint.config.schema import Config
from doclint.index.record import Problem
from doclint.index.site import Site
from doclint.markdown.page import Page
from doclint.markdown.terms import heading_names
from doclint.rules.base import Example, Rule
from doclint.source.declarations import Function
from doclint.source.library import Library, remembered

_PAGE = """# Fill

## Prototype

```cpp
template <typename T> void Fill(T* dst)
```

## Data Types

- Ascend 950PR: {}"""
_HEADER = """template <typename T> void Fill(T* dst) {
    static_assert(SupportType<T, half, float>());
}"""
_DEEPEST_CALL = 3
_BY_WIDTH = re.compile(r"b\d+")
_DENIAL = re.compile(r"不支持|除|not supported|except", re.IGNORECASE)


def listed_types(page: Page, config: Config) -> dict[str, tuple[int, list[str], list[str]]]:
    """For each product: the line of its types, those surely given for it, and all that may be."""
    if "api" not in page.kinds or not config.source.headers:
        return {}
    passages = [row for row in type_passages(page, config) if TYPE.search(row[2])]
    shared = [row for row in passages if not row[1]]
    sections = [span for _, span in page.sections(heading_names(config.headings.data_types))]
    # A type that has a caveat of its own elsewhere on the page is not left out.
    after = TYPE.findall(page.plain(sections[-1].end, len(page.text))) if passages else []
    found = {}
    for product in {value for row in passages for value in row[1]} or supported_products(
        page, config
    ):
        own = [row for row in passages if product in row[1]] or shared
        sure = [
            name for _, _, text in own if not _DENIAL.search(text) for name in TYPE.findall(text)
        ]
        named = [name for _, _, text in (*own, *shared) for name in TYPE.findall(text)]
        if sure and not any(map(_BY_WIDTH.fullmatch, named)):
            found[product] = page.position(own[0][0])[0], list(dict.fromkeys(sure)), named + after
    return found


class SourceDataTypes(Rule):
    """A page's data types for a product disagree with the assertion in that product's header.

    The page is tied to the assertions only when that is certain: each of its prototypes matches a
    declaration, and each definition of those, or of what they hand on to (as `Add` to `AddImpl`),
    plainly asserts a list of types with `source.type-check`.
    """

    name = "source-data-types"
    clause = "DOC-COMP-00"
    why = (
        "A type that the assertion refuses does not compile, and one that the page leaves out is "
        "lost to its readers."
    )
    remedy = "List the types that the assertion does, or correct the assertion."
    blind_spot = (
        "Assertions on pairs of types or under a condition, and types that a page gives by width "
        "or outside its Data Types section."
    )
    facts = (page_prototypes, listed_types)
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE.format("half, float, double"),
        passing=_PAGE.format("half, float"),
        settings='source.headers = ["include"]',
        others=(("include/fill.h", _HEADER),),
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        shown: dict[str, list[Prototype]] = defaultdict(list)
        for prototype in site.shared(prototypes):
            shown[prototype.page.path].append(prototype)
        apis = {path: {api for p in own for api in p.matches} for path, own in shown.items()}
        pages_of = Counter(api for own in apis.values() for api in own)
        for page, products in site.facts(listed_types):
            own = shown.get(page.path, [])
            if not own or not all(p.matches for p in own) or len(apis[page.path]) > 1:
                continue
            (api,) = apis[page.path]
            for product, (line, sure, named) in sorted(products.items()):
                places = _allowed(site.library, *api, product)
                if places and (
                    message := _disagreement(site.library, places, sure, named, pages_of[api] == 1)
                ):
                    yield Problem(page.path, line, 1, f"for '{product}', {message}", product)


def _checks(
    library: Library, scope: str, name: str, product: str, callers: tuple[str, ...] = ()
) -> list[Function]:
    """The product's definitions that decide an API's types. Empty if a call can pass them by."""
    found = []
    for function in library.functions(name) if len(callers) < _DEEPEST_CALL else ():
        if (
            not function.has_body
            or function.scope != scope
            or library.is_only_for_others(function, product)
        ):
            continue
        if function.assertions and library.is_for(function, product):
            found.append(function)
            continue
        chain = (*callers, name)
        below = [
            check
            for call in function.calls
            if call not in chain
            for check in _checks(library, scope, call, product, chain)
        ]
        if not below and name not in function.calls:
            return []
        found += below
    return list(dict.fromkeys(found))


@remembered
def _allowed(library: Library, scope: str, name: str, product: str) -> dict[str, str]:
    """Each type that the product's assertions allow, with the place of one that does."""
    return {
        allowed: f"{function.path}:{assertion.line}"
        for function in reversed(_checks(library, scope, name, product))
        for assertion in function.assertions
        for allowed in assertion.types
    }


def _disagreement(
    library: Library, places: dict[str, str], sure: list[str], named: list[str], is_only_page: bool
) -> str:
    def beyond(names: list[str], others: list[str]) -> list[str]:
        known = {spelling for other in others for spelling in library.spellings(other)}
        return [name for name in names if known.isdisjoint(library.spellings(name))]

    refused = beyond(sure, list(places))
    omitted = beyond(list(places), named) if is_only_page else []
    faults = [f"refuses {', '.join(refused)}"] * bool(refused)
    faults += [f"also allows {', '.join(omitted)}"] * bool(omitted)
    if not faults:
        return ""
    return f"the assertion at {places[(omitted or list(places))[0]]} {' and '.join(faults)}"
