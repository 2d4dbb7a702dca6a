"""Block rules for where MkDocs, with its usual extensions, departs from CommonMark."""

import re

from markdown_it import rules_block as rules
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock

MARKDOWN_INSIDE = re.compile(r"<\w[^<>]*\smarkdown\b")

_CONTAINER = re.compile(r"""(?:!!!|\?\?\?\+?) ?[\w-]+.*|===[!+]{0,2} +["'].*["'] *""")
_CONTINUED = re.compile(r"\[\^[^\]]+\]:|:[ \t]")
_TIGHT_HEADING = re.compile(r"(#{1,6})([^#\s].*)")
_TAG_NAME = re.compile(r"</?([A-Za-z][\w-]*)")
_VERBATIM = frozenset({"pre", "script", "style", "textarea"})
_BLOCK_TAGS = frozenset({*block_names, "canvas", "math", "noscript", "object", "video"})


def line_text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def container(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """An admonition or a content tab: a marker line, then blocks indented by four."""
    if state.is_code_block(start) or not _CONTAINER.fullmatch(line_text(state, start)):
        return False
    if silent:
        return True
    return _indented_blocks(state, start + 1, end, state.sCount[start] + 4)


def continuation(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The later paragraphs of a footnote or a definition, which CommonMark would take for code."""
    if not state.is_code_block(start):
        return False
    line = start - 1
    while line > 0 and state.isEmpty(line):
        line -= 1
    while line > 0 and not state.isEmpty(line - 1) and not _CONTINUED.match(line_text(state, line)):
        line -= 1
    continues = line >= 0 and _CONTINUED.match(line_text(state, line)) is not None
    return continues and _indented_blocks(state, start, end, state.blkIndent + 4)


def _indented_blocks(state: StateBlock, start: int, end: int, indent: int) -> bool:
    stop = start
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] >= indent):
        stop += 1
    state.push("container_open", "div", 1).map = [start, stop]
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, stop
    state.md.block.tokenize(state, start, stop)
    state.blkIndent, state.lineMax = outer
    state.push("container_close", "div", -1)
    state.line = stop
    return True


def indented_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs takes a fence at any indentation, where CommonMark sees an indented code block."""
    if not state.is_code_block(start):
        return False
    outer = state.blkIndent
    state.blkIndent = state.sCount[start]
    found = rules.fence(state, start, end, silent)
    state.blkIndent = outer
    return found


def heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs needs no space after the hashes."""
    dialect = state.env["dialect"]
    lenient = dialect.is_mkdocs and "pymdownx.saneheaders" not in dialect.extensions
    tight = lenient and _TIGHT_HEADING.fullmatch(line_text(state, start))
    if not tight or state.sCount[start] > state.blkIndent:
        return rules.heading(state, start, end, silent)
    if not silent:
        state.push("heading_open", f"h{len(tight[1])}", 0)
        token = state.push("inline", "", 0)
        token.map, token.content, state.line = [start, start + 1], tight[2].rstrip("# "), start + 1
    return True


def html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """In MkDocs only block-level elements are raw, and Markdown goes on right after their end."""
    tag = state.env["dialect"].is_mkdocs and _TAG_NAME.match(line_text(state, start))
    if not tag or (name := tag[1].lower()) in _VERBATIM:
        return rules.html_block(state, start, end, silent)
    if name not in _BLOCK_TAGS or state.is_code_block(start):
        return False
    if silent:
        return True
    stop, depth, holds_markdown = start, 0, False
    while stop < end and state.sCount[stop] >= state.blkIndent and not state.isEmpty(stop):
        line = line_text(state, stop).lower()
        is_markdown = depth <= 0 or (holds_markdown and line.startswith(("#", "```")))
        if is_markdown and not line.startswith("<") and state.sCount[stop] == state.blkIndent:
            break
        depth += 0 if name == "hr" else line.count(f"<{name}") - line.count(f"</{name}")
        holds_markdown = holds_markdown or bool(MARKDOWN_INSIDE.search(line))
        stop += 1
    token = state.push("html_block", "", 0)
    token.map, state.line = [start, stop], stop
    token.content = state.getLines(start, stop, state.blkIndent, True)
    return True
