"""The block structure of a page: markdown-it-py, extended with MkDocs' containers."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it import rules_block as rules
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from doclint.markdown.shortcuts import LightState, by_first_character, one_liner

MAX_LEVEL = 100
"""How deep the parser goes. A quote or a container takes one level, and a list two."""

_CONTAINER = re.compile(r"""(?:!!!|\?\?\?\+?) ?[\w-]+.*|===[!+]{0,2} +["'].*["'] *""")
_CONTINUED = re.compile(r"\[\^[^\]]+\]:|:[ \t]")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?:[\w\"'#-].*\n(?:.*\n)*?)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)")


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _container(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """An admonition or a content tab: a marker line, then blocks indented by four."""
    if state.is_code_block(start) or not _CONTAINER.fullmatch(_line(state, start)):
        return False
    if silent:
        return True
    return _indented_blocks(state, start + 1, end, state.sCount[start] + 4)


def _continuation(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The later paragraphs of a footnote or a definition, which CommonMark would take for code."""
    if not state.is_code_block(start):
        return False
    line = start - 1
    while line > 0 and state.isEmpty(line):
        line -= 1
    while line > 0 and not state.isEmpty(line - 1) and not _CONTINUED.match(_line(state, line)):
        line -= 1
    continues = line >= 0 and _CONTINUED.match(_line(state, line)) is not None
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


def _indented_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs takes a fence at any indentation, where CommonMark sees an indented code block."""
    if not state.is_code_block(start):
        return False
    outer = state.blkIndent
    state.blkIndent = state.sCount[start]
    found = rules.fence(state, start, end, silent)
    state.blkIndent = outer
    return found


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A pipe table as one token that lists its rows, in place of three tokens for each cell."""
    has_pipe = state.src.find("|", state.bMarks[start], state.eMarks[start]) >= 0
    if not has_pipe or not rules.table(state, start, end, True):
        return False
    if silent:
        return True
    outer, state.parentType = state.parentType, "table"
    terminators = state.md.block.ruler.getRules("blockquote")
    stop = start + 2
    while stop < end and state.sCount[stop] >= state.blkIndent and not state.is_code_block(stop):
        row = _line(state, stop)
        if not row.startswith("|") and (
            not row.strip() or any(rule(state, stop, end, True) for rule in terminators)
        ):
            break
        stop += 1
    token = state.push("table", "table", 0)
    token.map = [start, stop]
    lines = [start, *range(start + 2, stop)]
    token.meta = {"rows": [(state.bMarks[n] + state.tShift[n], state.eMarks[n]) for n in lines]}
    state.parentType, state.line = outer, stop
    return True


@cache
def _parser() -> MarkdownIt:
    options = {"maxNesting": MAX_LEVEL, "inline_definitions": True}
    parser = MarkdownIt("commonmark", options)
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    ruler = parser.block.ruler
    ruler.enableOnly(["code", "lheading", "paragraph"])
    # In the parser's own order, each with the characters that can start it.
    ends_list: list[tuple[str, RuleFuncBlockType]] = [
        ("!?=", _container),
        ("`~", rules.fence),
        (">", rules.blockquote),
        ("*-_", rules.hr),
    ]
    ends_quote = [
        *ends_list,
        ("*-+0123456789", rules.list_block),
        ("<", rules.html_block),
        ("#", rules.heading),
    ]
    starts = [*ends_quote, ("`~", _indented_fence), ("[", rules.reference)]
    ruler.before("code", "one_liner", one_liner)
    ruler.before("code", "table", _table, {"alt": ["paragraph", "reference"]})
    ruler.before("code", "marked", by_first_character(starts))
    ruler.before("code", "continuation", _continuation)
    # After `paragraph`, which takes any line, these are only ever asked whether a block ends.
    ended = ["paragraph", "reference", "blockquote"]
    ruler.push("ends_quote", by_first_character(ends_quote), {"alt": ended})
    ruler.push("ends_list", by_first_character(ends_list), {"alt": ["list"]})
    return parser


def parse_blocks(text: str) -> list[Token]:
    """The block tokens of a page whose lines end in LF. Front matter counts as blank lines."""
    if front := _FRONT_MATTER.match(text):
        text = re.sub(".", " ", front[0]) + text[front.end() :]
    state = LightState(text, _parser(), {}, [])
    state.md.block.tokenize(state, 0, state.lineMax)
    return state.tokens
