"""From a page's text to a `Page`."""

import re
from itertools import accumulate, pairwise

from markdown_it.token import Token

from doclint.markdown.blocks import MAX_LEVEL, parse_blocks
from doclint.markdown.fences import split_info
from doclint.markdown.headings import read_heading
from doclint.markdown.inline import InlineScanner
from doclint.markdown.mkdocs_blocks import MARKDOWN_INSIDE
from doclint.markdown.page import PLAIN, Block, Dialect, Fence, Page, Span, Table

_PIPE = re.compile(r"\|(?<!\\\|)")
_ONLY_A_COMMENT = re.compile(r"<!-- [^<>]*-->")
_FOOTNOTE = re.compile(r"\[\^([^\[\]\s]+)\]:")
_DEFINITION_URL = re.compile(r"\]:\s*(?:<([^<>\n]*)>|(\S+))")


class TooDeepError(Exception):
    def __init__(self, line: int) -> None:
        super().__init__(f"it nests more than {MAX_LEVEL} quotes or {MAX_LEVEL // 2} lists")
        self.line = line


def _cells(text: str, start: int, end: int) -> list[Span]:
    pipes = [pipe.start() for pipe in _PIPE.finditer(text, start, end)]
    if not text.startswith("|", start):
        pipes.insert(0, start - 1)
    if text[pipes[-1] + 1 : end].strip():
        pipes.append(end)
    return [Span(left + 1, right) for left, right in pairwise(pipes)]


def _definitions(page: Page, tokens: list[Token]) -> dict[str, tuple[str, Span]]:
    found: dict[str, tuple[str, Span]] = {}
    for token in tokens if "]:" in page.text else ():
        if token.type == "definition" and token.map and not token.meta["id"].startswith("^"):
            url = _DEFINITION_URL.search(page.text, page.line_starts[token.map[0]])
            if url:
                written = Span(*url.span(url.lastindex or 0))
                found.setdefault(token.meta["id"], (token.meta["url"], written))
    return found


def _content_span(page: Page, content: str, first: int, last: int) -> Span:
    """Where the content of the block on these lines lies, without the markers before it."""
    start, end = page.line_starts[first], page.line_starts[last] - 1
    first_line, more, _ = content.strip().partition("\n")
    start = max(start, page.text.find(first_line, start, end))
    return Span(start, end if more else start + len(first_line))


def parse_page(text: str, dialect: Dialect = PLAIN) -> Page:
    """Parse text whose lines end in LF. Raises TooDeepError past the nesting limit."""
    text = text.replace("\0", "\ufffd")
    page = Page(text, [0, *accumulate(len(line) + 1 for line in text.split("\n"))], dialect)
    tokens = parse_blocks(text, dialect)
    definitions = _definitions(page, tokens)
    scanner = InlineScanner(page, definitions)
    depth = 0
    for index, token in enumerate(tokens):
        kind, lines = token.type, token.map
        if kind == "list_item_close":
            depth -= 1
        if not lines:
            continue
        if (
            token.level >= MAX_LEVEL - 1
            and token.nesting > 0
            and token.tag not in ("p", "ul", "ol")
        ):
            raise TooDeepError(lines[0] + 1)
        if kind == "list_item_open":
            depth += 1
        elif kind == "inline":
            span = _content_span(page, token.content, *lines)
            scanner.scan(*span)
            opener = tokens[index - 1]
            if opener.type == "heading_open":
                span = Span(page.line_starts[lines[0]], page.line_starts[lines[1]] - 1)
                level = int(opener.tag[1])
                page.headings.append(read_heading(token.content, span, level, definitions, dialect))
                page.blocks.append(Block(*span, "heading", depth))
            else:
                is_item = depth and tokens[index - 2].type == "list_item_open"
                page.blocks.append(Block(*span, "item" if is_item else "paragraph", depth))
        elif kind == "html_block":
            span = _content_span(page, token.content, *lines)
            page.blocks.append(Block(*span, "html", depth))
            if not _ONLY_A_COMMENT.fullmatch(token.content):
                inside = "markdown" in token.content and MARKDOWN_INSIDE.search(token.content)
                scanner.scan(*span, markdown=bool(inside))
        elif kind == "table":
            _table(page, scanner, token.meta["rows"], depth)
        elif kind in ("fence", "code_block"):
            span = Span(page.line_starts[lines[0]], page.line_starts[lines[1]] - 1)
            page.blocks.append(Block(*span, "code", depth))
            page.fences.append(Fence(*span, split_info(token.info)[0], token.content))
    scanner.finish()
    page.anchors.update(heading.explicit_id for heading in page.headings if heading.explicit_id)
    for note in _FOOTNOTE.findall(text):
        page.anchors |= {f"fn:{note}", f"fnref:{note}"}
    page.passage_starts = sorted([*page.passage_starts, *(block.start for block in page.blocks)])
    page.headings.sort()
    page.fences.sort()
    return page


def _table(page: Page, scanner: InlineScanner, lines: list[tuple[int, int]], depth: int) -> None:
    rows = [_cells(page.text, *line) for line in lines]
    rows = [row[: len(rows[0])] for row in rows]  # Renderers drop the cells past the header's.
    page.tables.append(Table(lines[0][0], rows))
    page.blocks.append(Block(lines[0][0], lines[-1][1], "table", depth))
    page.passage_starts += [start for start, _ in lines[1:]]
    for row in rows:
        for cell in row:
            scanner.scan(*cell)
