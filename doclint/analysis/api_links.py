"""Whether pages link the APIs that they name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from doclint.analysis.api_names import (
    IDENTIFIER,
    api_definitions,
    api_mentions,
    is_distinctive,
    name_parts,
)
from doclint.analysis.glossary import glossary_rows, glossary_terms
from doclint.analysis.mentions import IN_CODE, Demand, Mention, judge
from doclint.fs.tree import is_within
from doclint.index.record import Problem, Record, Reference
from doclint.index.site import Site
from doclint.markdown.terms import terms

API_FACTS = (api_definitions, api_mentions, glossary_rows)

_WORD = re.compile(IDENTIFIER)
_ONLY_A_NAME = re.compile(r"([\w.:]+)(?: *[(（][^()（）]*[)）])?(?: *(?:接口|API|函数))?", re.ASCII)


def _apis(site: Site) -> dict[str, dict[str, str]]:
    """Each API name with its pages, and its fragment on each."""
    pages: dict[str, dict[str, str]] = defaultdict(dict)
    for page, names in site.facts(api_definitions):
        for name, fragment in names.items():
            pages[name][page.path] = fragment
    common = {*site.config.words.not_api_names, *site.shared(glossary_terms)}
    return {name: found for name, found in pages.items() if name not in common}


def _name_of_link(text: str, site: Site) -> str:
    match = _ONLY_A_NAME.fullmatch(text)
    return ".".join(name_parts(match[1], site.config)[0]) if match else ""


def _demand(site: Site, name: str, pages: dict[str, str]) -> Demand:
    def explains(link: Reference, target: str) -> bool:
        named = name in link.text and name in _WORD.findall(link.text)
        return target in pages or (named and site.document_of(target) == "api")

    def is_name(text: str) -> bool:
        return name in text and _name_of_link(text, site) == name

    answer = next(iter(pages.items())) if len(pages) == 1 else None
    return Demand(name, name, "api", explains, is_name, answer)


def _is_doubtful(site: Site, target: str, beside: list[str]) -> bool:
    """Whether the page may be about a namesake: a deprecated one, or one for a rival concept."""
    title = site.pages[target].title
    for group in site.config.confusable if beside else ():
        there = terms(group.names).named_in(target)
        if there and set(group.names).intersection(beside) - there:
            return True
    is_feature = title.isupper() and "api" not in site.pages[target].kinds  # As NZ2ND is.
    return is_feature or terms(site.config.words.deprecated).any_in(title)


def _own_references(site: Site, page: Record) -> tuple[str, ...]:
    """The API folders for a page. Each language or library may have its own, beside its guide."""
    documents = site.config.documents
    guides = [g for g in (*documents.guide, *documents.tutorial) if not is_within(page.path, g)]

    def nearness(one: str, other: str) -> int:
        return len(posixpath.commonpath([one, other]))

    best = max((nearness(api, page.path) for api in documents.api), default=0)
    own = [
        api
        for api in documents.api
        if all(
            nearness(api, g) <= nearness(api, page.path) - (nearness(api, page.path) < best)
            for g in guides
        )
    ]
    return tuple(f"{api}/" for api in own) if 0 < len(own) < len(documents.api) else ("",)


def _on_page(site: Site, page: Record) -> Iterator[Problem]:
    apis = site.shared(_apis)
    rows = page.facts.get(api_mentions.__name__, {})
    linked = (_name_of_link(link.text, site) for link in page.references)
    places, own = set(), _own_references(site, page)
    for name in dict.fromkeys([*rows, *filter(is_distinctive, linked)]):
        row, beside = rows.get(name, (None, []))
        mention = Mention(*row) if row else None
        pages = {path: at for path, at in apis.get(name, {}).items() if path.startswith(own)}
        found = pages and judge(site, page, _demand(site, name, pages), mention)
        if not found:
            continue
        if found.edits and _is_doubtful(site, next(iter(pages)), beside):
            found = found._replace(edits=())
        # `TQue.alloc_tensor` holds three names, but can take only one link.
        if (found.line, found.column) not in places or (mention and mention.passage == IN_CODE):
            places.add((found.line, found.column))
            yield found


def unlinked_apis(site: Site, *documents: str) -> Iterator[Problem]:
    for page in site.pages.values():
        if page.document in documents:
            yield from _on_page(site, page)
