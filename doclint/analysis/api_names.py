"""The names that the API pages define, and the places where other pages use them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from doclint.analysis.glossary import glossary_rows, glossary_terms
from doclint.analysis.mentions import (
    IN_CODE,
    Demand,
    Mention,
    MentionRow,
    is_running_text,
    judge,
    mention_at,
)
from doclint.config.schema import Config
from doclint.page import Heading, Page, Span, span_at
from doclint.record import Problem, Reference
from doclint.site import Site
from doclint.slugs import SLUG_RULES

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_QUALIFIED = re.compile(rf"{_NAME}(?:(?:\.|::){_NAME})*")
_ESCAPED_NAME = r"(?:[A-Za-z]|\\?_)(?:[A-Za-z0-9]|\\?_)*"
_IN_PROSE = re.compile(rf"(?<![A-Za-z0-9_/\\.-]){_ESCAPED_NAME}(?:(?:\.|::){_ESCAPED_NAME})*")
_SEPARATOR = re.compile(r"\.|::")
_DISTINCTIVE = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|^[A-Z][A-Z][a-z]{2}")
_CALLED = re.compile(r"\0* ?(?:接口|API\b|函数)")
_BRACKETS = re.compile(r" *[(（]([^()（）]*)[)）]")
_CODE_HEADING = re.compile(r"#+ +`[^`]+`(?: *[,/] *`[^`]+`)*(?: *\{[^{}]*\})? *")
_SUFFIX = re.compile(r"(?: *[(（][^()（）]*[)）])?(?: *(?:接口|API|函数))?$")
_COMMENT = re.compile(r"(?://|# ).*")


def _is_distinctive(name: str) -> bool:
    """Whether it is too unlike an ordinary word to be one."""
    return _DISTINCTIVE.search(name) is not None


def _unqualified(name: str, config: Config) -> tuple[list[str], bool]:
    """The parts of a name after any namespace, and whether it had one."""
    parts = _SEPARATOR.split(name)
    qualified = len(parts) > 1 and parts[0] in config.words.namespaces
    return parts[qualified:], qualified


def _names_in(heading: str, config: Config) -> Iterator[str]:
    bare = _BRACKETS.sub("", heading)
    pieces = [piece.strip() for piece in re.split("[/,]", bare)]
    if not any(map(_QUALIFIED.fullmatch, pieces)):
        # As in 连续对齐搬入（LoadAlign）.
        pieces = [inside for inside in _BRACKETS.findall(heading) if _is_distinctive(inside)]
    for piece in filter(_QUALIFIED.fullmatch, pieces):
        parts, _ = _unqualified(piece, config)
        yield ".".join(parts)
        if len(parts) > 1 and _is_distinctive(parts[-1]):
            yield parts[-1]


def _fragment(page: Page, index: int, config: Config) -> str:
    heading: Heading = page.headings[index]
    slugs = list(SLUG_RULES[config.slug[0]](page.headings[: index + 1]))
    return heading.explicit_id or "".join(slugs[-1:])


def api_definitions(page: Page, config: Config) -> dict[str, str]:
    """The APIs that a page describes, each with its fragment."""
    if page.document != "api":
        return {}
    names = _names_in(page.title.text, config)
    found = {name: "" for name in names if "api" in page.kinds or _is_distinctive(name)}
    for index, heading in enumerate(page.headings[1:], 1):
        if heading.level <= 3 and _CODE_HEADING.fullmatch(page.text, heading.start, heading.end):
            for name in _names_in(heading.text, config):
                found.setdefault(name, _fragment(page, index, config))
    return found


def _candidates(page: Page, match: re.Match[str], config: Config) -> Iterator[str]:
    parts, qualified = _unqualified(match[0].replace("\\", ""), config)
    if page.prose.startswith(("/", "-"), match.end()) and not page.link_at(match.end()):
        if "_" in match[0] and page.in_code(match.start()):
            return  # A path or an option.
    if len(parts) > 1 and parts[-1] in ("h", "cpp", "py", "md", "asc", "json", "txt"):
        return
    yield from (".".join(parts[at : at + 2]) for at in range(len(parts) - 1))
    code = span_at(page.code_spans, match.start())
    called = _CALLED.match(page.prose, match.end()) or (
        code and page.prose.startswith("(", match.end())
    )
    for at, part in enumerate(parts):
        if (
            _is_distinctive(part)
            or (qualified and at == 0)
            or (called and len(parts) == 1 and part[0].isupper())
        ):
            yield part


@cache
def _qualified_use(config: Config) -> re.Pattern[str]:
    namespaces = "|".join(map(re.escape, config.words.namespaces)) or "(?!)"
    return re.compile(
        rf"(?<![\w.])(?:{namespaces})(?:(?:\.|::){_NAME})*?(?:\.|::)({_NAME})(?:<[^<>()\n]*>)?\("
    )


def api_mentions(page: Page, config: Config) -> dict[str, MentionRow]:
    """The first mention of each word that may be an API's name."""
    found: dict[str, MentionRow] = {}
    if page.document in ("", "api"):
        return found
    for match in _IN_PROSE.finditer(page.prose):
        names = [name for name in _candidates(page, match, config) if name not in found]
        if names and is_running_text(page, match.start()):
            found |= dict.fromkeys(names, mention_at(page, Span(*match.span())))
    for fence in page.fences if page.document == "practice" else ():
        code = _COMMENT.sub(lambda m: " " * len(m[0]), page.text[fence.start : fence.end])
        for use in _qualified_use(config).finditer(code):
            found.setdefault(
                use[1], (*page.position(fence.start + use.start()), IN_CODE, "", False)
            )
    return found


def _apis(site: Site) -> dict[str, dict[str, str]]:
    """Each API name with its pages, and its fragment on each."""
    pages: dict[str, dict[str, str]] = defaultdict(dict)
    for page, names in site.facts(api_definitions):
        for name, fragment in names.items():
            pages[name][page.path] = fragment
    common = {*site.config.words.not_api_names, *site.shared(glossary_terms)}
    return {name: found for name, found in pages.items() if name not in common}


def _name_of_link(text: str, config: Config) -> str:
    return ".".join(_unqualified(_SUFFIX.sub("", text[:200], count=1), config)[0])


def _demand(site: Site, name: str, pages: dict[str, str]) -> Demand:
    word = re.compile(rf"(?<![A-Za-z0-9_]){re.escape(name)}(?![A-Za-z0-9_])")

    def explains(link: Reference, target: str) -> bool:
        if target in pages:
            return True
        return (
            name in link.text and site.document_of(target) == "api" and bool(word.search(link.text))
        )

    def is_name(text: str) -> bool:
        return name in text and _name_of_link(text, site.config) == name

    return Demand(
        name, "api", explains, is_name, next(iter(pages.items())) if len(pages) == 1 else None
    )


def unlinked_apis(site: Site, *documents: str) -> Iterator[Problem]:
    apis = site.shared(_apis)
    for page in site.pages.values():
        if page.document not in documents or not apis:
            continue
        mentions = page.facts.get(api_mentions.__name__, {})
        linked = (_name_of_link(link.text, site.config) for link in page.references)
        places = set()
        for name in dict.fromkeys([*mentions, *filter(_is_distinctive, linked)]):
            if name in apis:
                mention = Mention(*mentions[name]) if name in mentions else None
                for found in judge(site, page, _demand(site, name, apis[name]), mention):
                    # `TQue.alloc_tensor` holds three names but can take only one link.
                    if (found.line, found.column) not in places or (
                        mention and mention.passage == IN_CODE
                    ):
                        places.add((found.line, found.column))
                        yield found


API_FACTS = (api_definitions, api_mentions, glossary_rows)
