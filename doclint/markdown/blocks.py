"""The block structure of a page: markdown-it-py, extended with MkDocs' containers."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it import rules_block as rules
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from doclint.markdown import mkdocs_blocks
from doclint.markdown.fast_paths import LightState, by_first_character, one_liner
from doclint.markdown.page import PLAIN, Dialect

MAX_LEVEL = 100
"""How deep the parser goes. A quote or a container takes one level, and a list two."""

_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?:(?:[\w\"'#-]|\n+[\w-]+:).*\n(?:.*\n)*?)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
    r"|\+\+\+\n(?:.*\n)*?\+\+\+(?:\n|\Z)"
)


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
        row = mkdocs_blocks.line_text(state, stop)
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
        ("!?=", mkdocs_blocks.container),
        ("`~", rules.fence),
        (">", rules.blockquote),
        ("*-_", rules.hr),
    ]
    ends_quote = [
        *ends_list,
        ("*-+0123456789", rules.list_block),
        ("<", mkdocs_blocks.html_block),
        ("#", mkdocs_blocks.heading),
    ]
    starts = [*ends_quote, ("`~", mkdocs_blocks.indented_fence), ("[", rules.reference)]
    ruler.before("code", "one_liner", one_liner)
    ruler.before("code", "table", _table, {"alt": ["paragraph", "reference"]})
    ruler.before("code", "marked", by_first_character(starts))
    ruler.before("code", "continuation", mkdocs_blocks.continuation)
    # After `paragraph`, which takes any line, these are only ever asked whether a block ends.
    ended = ["paragraph", "reference", "blockquote"]
    ruler.push("ends_quote", by_first_character(ends_quote), {"alt": ended})
    ruler.push("ends_list", by_first_character(ends_list), {"alt": ["list"]})
    return parser


def parse_blocks(text: str, dialect: Dialect = PLAIN) -> list[Token]:
    """The block tokens of a page whose lines end in LF. Front matter counts as blank lines."""
    if front := _FRONT_MATTER.match(text):
        text = re.sub(".", " ", front[0]) + text[front.end() :]
    state = LightState(text, _parser(), {"dialect": dialect}, [])
    state.md.block.tokenize(state, 0, state.lineMax)
    return state.tokens
