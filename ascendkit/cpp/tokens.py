"""The user's part of a preprocessed source, as tokens."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ascendkit.machine.findings import Site

_MARKER = re.compile(r'(?m)^# (\d{1,9}) "((?:\\.|[^"\\\n])*)"([ \d]*)$\n?')
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|.)")
_TOKEN = re.compile(
    r"""(?m)\n
    | ^[ \t]*\#.*
    | (?:u8|[uUL])?R"([^\s()\\]{0,16})\((?s:.*?)(?:\)\1"|\Z)
    | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?
    | \.?\d(?:[eEpP][+-]|'?\w|\.)*
    | [\w$\\\x80-\xff]+
    | <<< | :: | \.\.\. | -> | && | [=!]= | \S""",
    re.VERBOSE | re.ASCII,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SYSTEM = "3"


class Token(NamedTuple):
    text: str
    start: int
    site: Site


class Tokens:
    """Text is Latin-1, so that any bytes pass through unchanged."""

    def __init__(self, source: str, is_ours: Callable[[str], bool]) -> None:
        self.source = source
        self.files: dict[str, None] = {}
        """The user's files."""
        self.ours: list[tuple[int, int]] = []
        """The stretches of the source that come from our own headers."""
        self.pragmas: list[Token] = []
        self.all: list[Token] = []
        self._read(is_ours)
        self.texts = [token.text for token in self.all]
        self._partners = dict(self._pairs())

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, at: int) -> str:
        """The text of a token, or "" beyond either end."""
        return self.texts[at] if 0 <= at < len(self.texts) else ""

    def partner(self, at: int) -> int:
        """The bracket that pairs with the one at `at`, or `at` itself if there is none."""
        return self._partners.get(at, at)

    def level(self, start: int, end: int | None = None) -> Iterator[int]:
        """The positions from `start` that are in no further bracket, with the opening brackets."""
        end = len(self) if end is None else end
        while start < end:
            yield start
            start = max(start, self.partner(start)) + 1

    def _read(self, is_ours: Callable[[str], bool]) -> None:
        markers = list(_MARKER.finditer(self.source))
        kinds: dict[str, tuple[str, str]] = {}
        for marker, following in zip(markers, [*markers[1:], None], strict=False):
            if marker[2] not in kinds:
                file = _file_name(marker[2])
                system = _SYSTEM in marker[3] or file.startswith("<") or file.endswith("//")
                kinds[marker[2]] = file, "ours" if is_ours(file) else "" if system else "user's"
            file, kind = kinds[marker[2]]
            span = marker.end(), following.start() if following else len(self.source)
            if kind == "ours":
                self.ours.append(span)
            elif kind:
                self.files[file] = None
                self._scan(*span, Site(file, int(marker[1])))

    def _scan(self, start: int, end: int, site: Site) -> None:
        for match in _TOKEN.finditer(self.source, start, end):
            text = match[0]
            if text.lstrip().startswith("#"):
                self.pragmas.append(Token(text, match.start(), site))
            elif text != "\n":
                self.all.append(Token(text, match.start(), site))
            if "\n" in text:
                site = Site(site.file, site.line + text.count("\n"))

    def _pairs(self) -> Iterator[tuple[int, int]]:
        opened: list[int] = []
        for at, text in enumerate(self.texts):
            if text in _CLOSERS:
                opened.append(at)
            elif opened and text == _CLOSERS[self.texts[opened[-1]]]:
                yield opened[-1], at
                yield at, opened.pop()


def _file_name(quoted: str) -> str:
    def unescaped(match: re.Match[str]) -> str:
        return chr(int(match[1], 8)) if match[1][1:] else {"n": "\n", "t": "\t"}.get(*match[1] * 2)

    return _ESCAPE.sub(unescaped, quoted).encode("latin-1").decode(errors="surrogateescape")
