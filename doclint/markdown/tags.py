"""Scanning product tags: `<!-- npu="950" id1 -->` ... `<!-- end id1 -->`, and `<cann-filter>`.

Tags are found by offset, since several may share a line and a pair may span cells or headings.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from doclint.markdown.page import Span

_START = re.compile(r"<(?:!--\s*(?:npu(?=\s*[=\"'])|end\b)|/?cann-filter\b)", re.IGNORECASE)
_OPENER = re.compile(r'<!--\s*npu\s*=\s*"([^"<>]*)"\s+(\w+)\s*-->')
_CLOSER = re.compile(r"<!--\s*end\s+(\w+)\s*-->")
_OLD_OPENER = re.compile(r'<cann-filter\s+npu[-_]type\s*=\s*"([^"<>]*)"\s*>')
_OLD_CLOSER = re.compile(r"</cann-filter\s*>")
_DAMAGED_OPENER = re.compile(
    r"""<!--\s*npu\W{0,9}([\w, ]*?)(?:["'”]\W{0,9}|\s+(?=id))(\w*)""", re.I
)
_DAMAGED_CLOSER = re.compile(r"<!--\s*end[\s_-]*(\w*)", re.IGNORECASE)
_HOUSE_ID = re.compile(r"id\d+")
_OLD_FORM = "cann-filter"


@dataclass
class Pair:
    opener: Span
    values: tuple[str, ...]
    name: str
    """The id, or `cann-filter` for the old form, which has none."""
    parent: "Pair | None"
    closer: Span | None = None
    damaged: bool = False
    """Its opener or closer is malformed, so other complaints about it would be echoes."""

    @property
    def has_id(self) -> bool:
        return self.name not in ("", _OLD_FORM)


@dataclass
class Tags:
    pairs: list[Pair] = field(default_factory=list)
    malformed: list[int] = field(default_factory=list)
    strays: list[tuple[int, str]] = field(default_factory=list)
    """Closers that close nothing."""
    crossed: list[tuple[Pair, Pair]] = field(default_factory=list)
    """Each pair that closed while another, opened inside it, was still open."""


def _values(listed: str) -> tuple[str, ...]:
    return tuple(value.strip() for value in listed.split(","))


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tags = Tags()
        self.stack: list[Pair] = []
        self.open_names: dict[str, int] = {}

    def read(self, at: int) -> None:
        text = self.text
        if tag := _OPENER.match(text, at):
            self.open(Span(*tag.span()), _values(tag[1]), tag[2])
        elif tag := _CLOSER.match(text, at):
            # Other tools write `<!-- end NAME -->` too.
            if not self.close(Span(*tag.span()), tag[1]) and _HOUSE_ID.fullmatch(tag[1]):
                self.tags.strays.append((at, tag[1]))
        elif tag := _OLD_OPENER.match(text, at):
            self.open(Span(*tag.span()), _values(tag[1]), _OLD_FORM)
        elif tag := _OLD_CLOSER.match(text, at):
            if not self.close(Span(*tag.span()), _OLD_FORM):
                self.tags.strays.append((at, _OLD_FORM))
        else:
            self.read_damaged(at)

    def read_damaged(self, at: int) -> None:
        """Report a malformed tag once, and still pair it, so that its partner is not reported."""
        text, span = self.text, Span(at, at + 1)
        if tag := _DAMAGED_CLOSER.match(text, at):
            bare = not tag[1] and self.stack
            pair = self.close(span, self.stack[-1].name if bare else tag[1])
            if not pair and not _HOUSE_ID.fullmatch(tag[1]):
                return
        elif text[at + 1] == "/":
            pair = self.close(span, _OLD_FORM)
        elif text[at + 1] != "!":
            pair = self.open(span, (), _OLD_FORM)
        else:
            tag = _DAMAGED_OPENER.match(text, at, at + 200)
            pair = self.open(span, _values(tag[1]) if tag else (), tag[2] if tag else "")
        if not (pair and pair.damaged):
            self.tags.malformed.append(at)
        if pair:
            pair.damaged = True

    def open(self, span: Span, values: tuple[str, ...], name: str) -> Pair:
        pair = Pair(span, values, name, self.stack[-1] if self.stack else None)
        self.stack.append(pair)
        self.open_names[name] = self.open_names.get(name, 0) + 1
        self.tags.pairs.append(pair)
        return pair

    def close(self, span: Span, name: str) -> Pair | None:
        if not self.open_names.get(name):
            if not (self.stack and self.stack[-1].damaged):
                return None
            name = self.stack[-1].name
        index = next(i for i in reversed(range(len(self.stack))) if self.stack[i].name == name)
        pair = self.stack.pop(index)
        self.open_names[name] -= 1
        pair.closer = span
        if index < len(self.stack):
            self.tags.crossed.append((pair, self.stack[index]))
        return pair


def scan_tags(text: str, in_code: Callable[[int], bool]) -> Tags:
    """Find and pair the tags of a page, leaving out those shown as code."""
    scanner = _Scanner(text)
    for start in _START.finditer(text):
        at = start.start()
        if text[at - 1 : at] != "\\" and not in_code(at):
            scanner.read(at)
    tags = scanner.tags
    # An inner tag that never closes is unpaired, not crossed.
    tags.crossed = [(outer, inner) for outer, inner in tags.crossed if inner.closer]
    return tags
