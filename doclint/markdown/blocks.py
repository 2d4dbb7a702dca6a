"""The block structure of a page: markdown-it-py, extended with MkDocs' containers."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it import rules_block as rules
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

MAX_LEVEL = 100
"""How deep the parser goes. A quote or a container takes one level, and a list two."""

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
    found = rules.fence(state, start, end, silent)
    state.blkIndent = outer
    return found


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A pipe table as one token that lists its rows, in place of three tokens for each cell."""
    if "|" not in _line(state, start) or not rules.table(state, start, end, True):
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
    token.meta["rows"] = [(state.bMarks[n] + state.tShift[n], state.eMarks[n]) for n in lines]
    state.parentType, state.line = outer, stop
    return True


def _only_at(characters: str, rule: RuleFuncBlockType) -> RuleFuncBlockType:
    """Spare a rule the lines it can't match, which saves a third of the parser's time."""

    def guarded(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        first = state.bMarks[start] + state.tShift[start]
        return state.src[first : first + 1] in characters and rule(state, start, end, silent)

    return guarded


@cache
def _parser() -> MarkdownIt:
    options = {"maxNesting": MAX_LEVEL, "inline_definitions": True}
    parser = MarkdownIt("commonmark", options).enable("table").disable("inline")
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    ruler = parser.block.ruler
    ends_paragraph = ["paragraph", "reference"]
    ends_quote = [*ends_paragraph, "blockquote"]
    ends_list = [*ends_quote, "list"]
    ruler.before("table", "container", _only_at("!?=", _container), {"alt": ends_list})
    ruler.at("table", _table, {"alt": ends_paragraph})
    ruler.before("code", "indented_fence", _only_at("`~", _indented_fence))
    for name, characters, rule, ends in [
        ("fence", "`~", rules.fence, ends_list),
        ("blockquote", ">", rules.blockquote, ends_list),
        ("hr", "*-_", rules.hr, ends_list),
        ("list", "*-+0123456789", rules.list_block, ends_quote),
        ("reference", "[", rules.reference, []),
        ("html_block", "<", rules.html_block, ends_quote),
        ("heading", "#", rules.heading, ends_quote),
    ]:
        ruler.at(name, _only_at(characters, rule), {"alt": ends})
    return parser


def parse_blocks(text: str) -> list[Token]:
    """The block tokens of a page whose lines end in LF. Front matter counts as blank lines."""
    if front := _FRONT_MATTER.match(text):
        text = re.sub(".", " ", front[0]) + text[front.end() :]
    return _parser().parse(text)
