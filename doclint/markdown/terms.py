"""Finding configured words in Chinese or English text."""

import re
from collections.abc import Iterator
from functools import cache

from doclint.markdown.page import Span

# Python's \b counts CJK as word characters, and would miss the name in 调用DataCopy接口.
_WORD = "[A-Za-z0-9_]"
_WORD_CHARACTER = re.compile(_WORD)
_WIDE = re.compile("[\u3400-\u9fff]+")
_NARROW_WORD = re.compile(f"{_WORD}+")
_HEADING_NUMBER = r"(?:\d+(?:\.\d+)*[.、]? *)?"
_NOTHING = "(?!)"


def _rest(character: str) -> str:
    if character == " ":
        return r"[\s\0]{0,12}"
    return re.escape(character) if character.isalnum() else r"\\?" + re.escape(character)


def _alternatives(term: str) -> Iterator[str]:
    """Each starts with a plain character, which lets the regex engine skip ahead."""
    body = "".join(map(_rest, term[1:]))
    firsts = [term[0]]
    words = term.split()
    if term[0].isalpha() and any(word.isalpha() and word.islower() for word in words):
        # Ordinary words match in any case and in the plural; names such as UB or TPipe don't.
        body = f"(?i:{body}s?)"
        firsts = sorted({term[0].lower()[0], term[0].upper()[0]})
    if _WORD_CHARACTER.match(term[-1]):
        body += f"(?!{_WORD})"
    for first in map(re.escape, firsts):
        boundary = f"(?<!{_WORD}.)" if _WORD_CHARACTER.match(term[0]) else ""
        yield f"{first}{boundary}{body}()"


class Terms:
    """A list of terms. The longest match wins, and Markdown escapes don't get in the way."""

    def __init__(self, listed: tuple[str, ...]) -> None:
        ordered = sorted(listed, key=len, reverse=True)
        pairs = [(term, pattern) for term in ordered for pattern in _alternatives(term)]
        self._terms = ["", *(term for term, _ in pairs)]
        self._pattern = re.compile("|".join(pattern for _, pattern in pairs) or _NOTHING)

    def find(self, text: str, within: Span | None = None) -> Iterator[tuple[str, Span]]:
        for match in self._pattern.finditer(text, *(within or (0, len(text)))):
            yield self._terms[match.lastindex or 0], Span(*match.span())

    def named_in(self, text: str) -> set[str]:
        return {term for term, _ in self.find(text)}

    def starts_at(self, text: str, offset: int) -> bool:
        return self._pattern.match(text, offset) is not None

    def is_all(self, text: str) -> bool:
        """Whether `text` is one of the terms and no more."""
        return self._pattern.fullmatch(text) is not None

    def any_in(self, text: str) -> bool:
        return self._pattern.search(text) is not None


@cache
def terms(listed: tuple[str, ...]) -> Terms:
    return Terms(listed)


@cache
def heading_names(names: tuple[str, ...]) -> re.Pattern[str]:
    """Matches a whole heading that is one of these, perhaps numbered or with a note in brackets."""
    either = "|".join(".*".join(map(re.escape, name.split("*"))) for name in names) or _NOTHING
    return re.compile(rf"{_HEADING_NUMBER}(?:{either}) *(?:\d+|[(（].*[)）])?[:：]?", re.IGNORECASE)


def word_count(text: str) -> int:
    """Words of English, counting two Chinese characters as one."""
    return len(_NARROW_WORD.findall(text)) + sum(map(len, _WIDE.findall(text))) // 2
