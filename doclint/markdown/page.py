"""A parsed page as plain data. Places are offsets into `Page.text`."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

BLANK = "\0"
"""Stands in `Page.prose` for each character of markup."""

DIAGRAM_LANGUAGES = frozenset({"mermaid", "plantuml", "dot", "graphviz"})

_BLANK_SOURCE = re.compile(r"[\s>]*")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


class Dialect(NamedTuple):
    """How a site renders Markdown."""

    is_mkdocs: bool = False
    extensions: tuple[str, ...] = ("attr_list",)
    """MkDocs' Markdown extensions, and each option that is set as `extension.option`."""
    separator: str = "-"
    """What stands between the words of a slug in MkDocs."""


PLAIN = Dialect()


class Span(NamedTuple):
    start: int
    end: int


class Block(NamedTuple):
    start: int
    end: int
    kind: Literal["paragraph", "item", "heading", "table", "html", "code"]
    """An `item` is the first paragraph of a list item."""
    depth: int
    """How many lists the block is inside."""


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    text: str
    on_github: str = ""
    on_mkdocs: str = ""
    """The text that these renderers make a slug of."""
    explicit_id: str = ""
    is_html: bool = False


class Link(NamedTuple):
    start: int
    end: int
    kind: Literal["link", "image", "html-link", "html-image"]
    text: str
    url: str
    written: Span
    """Where the URL is spelt out: for a reference link, in its definition."""


class Fence(NamedTuple):
    start: int
    end: int
    language: str
    code: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def length(self) -> int:
        """Lines that are not blank."""
        return sum(1 for line in self.code.split("\n") if line.strip())


class Table(NamedTuple):
    start: int
    rows: list[list[Span]]


class Include(NamedTuple):
    line: int
    """In the file, from 1."""
    spec: str
    path: str
    """The file it names, relative to the project's root. Empty if there is none."""
    error: str


_Spanning = TypeVar("_Spanning", Span, Block, Heading, Link, Fence)


def unescape(text: str) -> str:
    text = _ESCAPE.sub(r"\1", text) if "\\" in text else text
    return html.unescape(text) if "&" in text else text


def _starting_in(spans: list[_Spanning], span: Span) -> list[_Spanning]:
    return spans[bisect_left(spans, (span.start,)) : bisect_left(spans, (span.end,))]


def span_at(spans: list[_Spanning], offset: int) -> _Spanning | None:
    """The one of these sorted, disjoint spans that holds `offset`."""
    index = bisect_left(spans, (offset + 1,)) - 1
    return spans[index] if index >= 0 and offset < spans[index].end else None


@dataclass(eq=False)
class Page:
    text: str
    """The source with LF line ends and its includes expanded."""
    line_starts: list[int]
    dialect: Dialect
    prose: str = ""
    """As long as `text`, with all but running text and inline code replaced by BLANK."""
    blocks: list[Block] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    fences: list[Fence] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    code_spans: list[Span] = field(default_factory=list)
    drawings: list[Span] = field(default_factory=list)
    """Inline SVG."""
    anchors: set[str] = field(default_factory=set)
    passage_starts: list[int] = field(default_factory=list)
    """Where each paragraph, list item or table row begins."""

    path: str = ""
    document: str = ""
    """Which of the five documents the page is in, if any."""
    kinds: frozenset[str] = frozenset()
    includes: list[Include] = field(default_factory=list)
    origins: list[tuple[int, bool]] | None = None
    """For each line of `text`: its line in the file, and whether an include put it there."""

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column in the file, from 1. Included text is at its include."""
        index = bisect_right(self.line_starts, offset) - 1
        line, included = self.origins[index] if self.origins else (index + 1, False)
        return line, 1 if included else offset - self.line_starts[index] + 1

    def line_of_code(self, fence: Fence, number: int) -> int:
        """Where this line of a code block begins, counting from 1."""
        has_marker = self.text[fence.start : fence.end].lstrip(" \t>-*+.0123456789")[:1] in "`~"
        index = bisect_right(self.line_starts, fence.start) - 2 + has_marker + number
        return self.line_starts[min(index, len(self.line_starts) - 2)]

    def is_included(self, offset: int) -> bool:
        return bool(self.origins and self.origins[bisect_right(self.line_starts, offset) - 1][1])

    @property
    def title(self) -> Heading:
        """The first heading, or an empty one at the top."""
        return self.headings[0] if self.headings else Heading(0, 0, 1, "")

    def source(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def plain(self, start: int, end: int) -> str:
        """What a reader sees of this stretch, code blocks aside."""
        return unescape(self.prose[start:end].replace(BLANK, "")).strip()

    def passage(self, offset: int) -> Span:
        """The paragraph, list item or table row at `offset`, up to where the next begins."""
        starts = self.passage_starts
        index = bisect_right(starts, offset)
        end = starts[index] if index < len(starts) else len(self.text)
        return Span(starts[index - 1] if index else 0, end)

    def block_at(self, offset: int) -> Block | None:
        return span_at(self.blocks, offset)

    def in_code(self, offset: int) -> bool:
        block = self.block_at(offset)
        return bool(block and block.kind == "code") or bool(span_at(self.code_spans, offset))

    def sections(self, names: re.Pattern[str]) -> Iterator[tuple[Heading, Span]]:
        """Each heading below the title that has one of these names, with all that is under it."""
        for index, heading in enumerate(self.headings):
            if index and names.fullmatch(heading.text):
                yield heading, self.under(index)

    def under(self, index: int) -> Span:
        """All that the heading with this number heads, its subsections included."""
        heading = self.headings[index]
        for later in range(index + 1, len(self.headings)):
            if self.headings[later].level <= heading.level:
                return Span(heading.end, self.headings[later].start)
        return Span(heading.end, len(self.text))

    def section_at(self, offset: int) -> Span:
        """From the heading before `offset` to the next, whatever their levels."""
        index = bisect_left(self.headings, (offset + 1,))
        end = self.headings[index].start if index < len(self.headings) else len(self.text)
        return Span(self.headings[index - 1].start if index else 0, end)

    def heading_at(self, offset: int) -> Heading | None:
        return span_at(self.headings, offset)

    def is_blank(self, start: int, end: int) -> bool:
        """Whether the source has only white space and quote marks here."""
        return _BLANK_SOURCE.fullmatch(self.text, start, end) is not None

    @property
    def diagram_starts(self) -> list[int]:
        """Where each image, inline drawing and diagram fence begins."""
        starts = [link.start for link in self.links if "image" in link.kind]
        starts += [fence.start for fence in self.fences if fence.language in DIAGRAM_LANGUAGES]
        return sorted(starts + [drawing.start for drawing in self.drawings])

    def link_at(self, offset: int) -> Link | None:
        return span_at(self.links, offset)

    def headings_in(self, span: Span) -> list[Heading]:
        return _starting_in(self.headings, span)

    def fences_in(self, span: Span) -> list[Fence]:
        return _starting_in(self.fences, span)

    def links_in(self, span: Span) -> list[Link]:
        return _starting_in(self.links, span)
