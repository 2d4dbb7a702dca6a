"""The names that API pages define, and the words on other pages that may be such names."""

import re
from collections.abc import Iterator
from functools import cache

from doclint.analysis.code import without_comments
from doclint.analysis.mentions import IN_CODE, MentionRow, is_running_text, mention_at
from doclint.config.schema import Config
from doclint.markdown.page import Page, Span, span_at
from doclint.markdown.slugs import SLUG_RULES
from doclint.markdown.terms import terms

IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"
_DOT = r"(?:\.|::)"
_ESCAPED = r"(?:[A-Za-z]|\\?_)(?:[A-Za-z0-9]|\\?_)*"
_QUALIFIED = re.compile(rf"{IDENTIFIER}(?:{_DOT}{IDENTIFIER})*")
_IN_PROSE = re.compile(rf"(?<![A-Za-z0-9_\\.-]){_ESCAPED}(?:{_DOT}{_ESCAPED})*")
_SEPARATOR = re.compile(_DOT)
_DISTINCTIVE = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|^[A-Z][A-Z][a-z]{2}")
_CALLED_AN_API = re.compile(r"\0* ?(?:接口|API(?![A-Za-z]))")
_FILE_NAME = re.compile(r"[\w/-]*\.(?:asc|cpp|h|html|json|md|py|txt)(?![A-Za-z0-9_])", re.ASCII)
_GAP = re.compile(r"[\0 ]{1,3}")
_NEARBY = 300
_BRACKETS = re.compile(r"[(（]([^()（）]*)[)）]")
_CODE_HEADING = re.compile(r"#+ +`[^`]+`(?: *[,/] *`[^`]+`)*(?: *\{[^{}]*\})? *")


def is_distinctive(name: str) -> bool:
    """Whether it is too unlike an ordinary word to be one."""
    return _DISTINCTIVE.search(name) is not None


def name_parts(name: str, config: Config) -> tuple[list[str], bool]:
    """The parts of a name after any namespace, and whether it had one."""
    parts = _SEPARATOR.split(name)
    qualified = len(parts) > 1 and parts[0] in config.words.namespaces
    return parts[qualified:], qualified


def _names_in(heading: str, config: Config) -> Iterator[str]:
    pieces = [piece.strip() for piece in re.split("[/,]", _BRACKETS.sub("", heading))]
    if not any(map(_QUALIFIED.fullmatch, pieces)):
        # As in 连续对齐搬入（LoadAlign）.
        pieces = list(filter(is_distinctive, _BRACKETS.findall(heading)))
    for piece in filter(_QUALIFIED.fullmatch, pieces):
        parts, _ = name_parts(piece, config)
        yield ".".join(parts)
        if len(parts) > 1 and is_distinctive(parts[-1]):
            yield parts[-1]


def api_definitions(page: Page, config: Config) -> dict[str, str]:
    """The APIs that a page describes, each with its fragment."""
    if page.document != "api":
        return {}
    names = _names_in(page.title.text, config)
    found = {name: "" for name in names if "api" in page.kinds or is_distinctive(name)}
    slugs = SLUG_RULES[config.slug[0]](page)
    for heading, slug in zip(page.headings, slugs, strict=True) if "# `" in page.text else ():
        if heading.level in (2, 3) and _CODE_HEADING.fullmatch(page.source(Span(*heading[:2]))):
            for name in _names_in(heading.text, config):
                found.setdefault(name, heading.explicit_id or slug)
    return found


def _candidates(page: Page, match: re.Match[str], config: Config) -> list[str]:
    word, end = match[0].replace("\\", ""), match.end()
    if word.isalpha() and word.islower():
        return []
    parts, qualified = name_parts(word, config)
    names = [".".join(parts[at : at + 2]) for at in range(len(parts) - 1)]
    names += filter(is_distinctive, parts)
    is_call = page.prose.startswith("(", end) and span_at(page.code_spans, end)
    if qualified or (word[0].isupper() and (is_call or _CALLED_AN_API.match(page.prose, end))):
        names.append(parts[0])
    return [] if names and _FILE_NAME.match(page.prose, match.start(), end + 100) else names


@cache
def qualified_call(config: Config) -> re.Pattern[str]:
    namespaces = "|".join(map(re.escape, config.words.namespaces)) or "(?!)"
    return re.compile(rf"(?<![\w.])(?:{namespaces})(?:{_DOT}({IDENTIFIER}))+(?:<[^<>()\n]*>)?\(")


def _has_other_sense(page: Page, end: int, config: Config) -> bool:
    """As in "the TransData operator"."""
    gap = _GAP.match(page.prose, end)
    return terms(config.words.other_senses).starts_at(page.prose, gap.end() if gap else end)


def api_mentions(page: Page, config: Config) -> dict[str, tuple[MentionRow, list[str]]]:
    """The first mention of each word that may be an API, and the confusable concepts there."""
    found: dict[str, tuple[MentionRow, list[str]]] = {}
    if page.document in ("", "api"):
        return found
    concepts = terms(tuple(name for group in config.confusable for name in group.names))
    ambiguous = set()
    for match in _IN_PROSE.finditer(page.prose):
        names = _candidates(page, match, config)
        if names and _has_other_sense(page, match.end(), config):
            ambiguous.update(names)
        elif (names := [n for n in names if n not in found]) and is_running_text(
            page, match.start()
        ):
            start, end = page.passage(match.start())
            near = Span(max(start, match.start() - _NEARBY), min(end, match.end() + _NEARBY))
            beside = [name for name, _ in concepts.find(page.prose, near)]
            found |= dict.fromkeys(names, (mention_at(page, Span(*match.span())), beside))
    for name in ambiguous & found.keys():
        row, beside = found[name]
        found[name] = (*row[:3], "", False), beside  # No fix can tell which sense this one has.
    for fence in page.fences if page.document == "practice" else ():
        code = without_comments(page.source(fence.span))
        for call in qualified_call(config).finditer(code):
            line, column = page.position(fence.start + call.start())
            found.setdefault(call[1], ((line, column, IN_CODE, "", False), []))
    return found
