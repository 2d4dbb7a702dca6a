"""Ways round markdown-it-py's general machinery. They change no result, as the tests check."""

import re
from collections.abc import Sequence
from typing import Literal

from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

# A letter, perhaps in bold, can open no block but a paragraph.
_ONE_LINER = re.compile(r"([-*+] {1,4})?((?:\*\*)?[^\W\d_].*)|(<!--[^|\n]*-->[^|\n]*)$")


class _LightToken:
    """What doclint reads of a token. Most fields are never set, so the class holds them."""

    map = None
    content = info = ""

    def __init__(self, kind: str, tag: str, nesting: int, level: int) -> None:
        self.type = kind
        self.tag = tag
        self.nesting = nesting
        self.level = level

    def attrSet(self, name: str, value: object) -> None:  # noqa: N802 - the parser's name
        pass


class LightState(StateBlock):
    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        token = _LightToken(ttype, tag, nesting, self.level - (nesting < 0))
        self.level += nesting
        self.tokens.append(token)  # type: ignore[arg-type]
        return token  # type: ignore[return-value]


def one_liner(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A comment, paragraph or list that plainly ends with its line. Half of all blocks are such."""
    src, after = state.src, start + 1
    match = _ONE_LINER.match(src, state.bMarks[start] + state.tShift[start], state.eMarks[start])
    if not match or after >= end or state.sCount[start] - state.blkIndent > 3:
        return False
    bullet, text, comment = match.groups()
    if comment:
        token = state.push("html_block", "", 0)
    else:
        first = state.bMarks[after] + state.tShift[after]
        aligned = state.blkIndent <= state.sCount[after] <= state.sCount[start]
        if not (aligned and src.startswith("<!--", first)) and (
            bullet or first < state.eMarks[after]
        ):
            return False
        if bullet:
            state.push("list_item_open", "li", 1).map = [start, after]
        state.push("paragraph_open", "p", 0)
        token = state.push("inline", "", 0)
        if bullet:
            state.push("list_item_close", "li", -1)
    token.map, token.content, state.line = [start, after], comment or text, after
    return True


def by_first_character(rules: Sequence[tuple[str, RuleFuncBlockType]]) -> RuleFuncBlockType:
    """One rule that tries, of these, only those whose characters include the line's first."""
    table = {
        first: [rule for characters, rule in rules if first in characters]
        for first in "".join(characters for characters, _ in rules)
    }

    def dispatch(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        at = state.bMarks[start] + state.tShift[start]
        for rule in table.get(state.src[at : at + 1], ()):  # noqa: SIM110 - any() is slower
            if rule(state, start, end, silent):
                return True
        return False

    return dispatch
