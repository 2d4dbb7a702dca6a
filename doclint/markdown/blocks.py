"""The block structure of a page: markdown-it-py, extended with MkDocs' containers."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence
from markdown_it.token import Token

_CONTAINER = re.compile(r"""(?:!!!|\?\?\?\+?) ?[\w-]+.*|===[!+]{0,2} +["'].*["'] *""")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?:[\w\"'#-].*\n(?:.*\n)*?)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)")


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _container(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """An admonition or a content tab: a marker line, then blocks indented by four."""
    if state.is_code_block(start) or not _CONTAINER.fullmatch(_line(state, start)):
        return False
    if silent:
        return True
    indent = state.sCount[start] + 4
    stop = start + 1
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] >= indent):
        stop += 1
    state.push("container_open", "div", 1).map = [start, stop]
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, stop
    state.md.block.tokenize(state, start + 1, stop)
    state.blkIndent, state.lineMax = outer
    state.push("container_close", "div", -1)
    state.line = stop
    return True


def _indented_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs takes a fence at any indentation, where CommonMark sees an indented code block."""
    if not state.is_code_block(start):
        return False
    outer = state.blkIndent
    state.blkIndent = state.sCount[start]
    found = fence(state, start, end, silent)
    state.blkIndent = outer
    return found


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 64}).enable("table").disable("inline")
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "container", _container, {"alt": interrupts})
    parser.block.ruler.before("code", "indented_fence", _indented_fence)
    return parser


def parse_blocks(text: str) -> list[Token]:
    """The block tokens of a page whose lines end in LF. Front matter counts as blank lines."""
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    return _parser().parse(text)
