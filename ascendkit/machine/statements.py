"""Splits a kernel's source into statements and comments, in either language."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

_QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*" """.rstrip()
_STRUCTURE = r"(?P<open>[(\[])|(?P<close>[)\]])|(?P<newline>\n)"
_HASH_COMMENTS = re.compile(
    rf"""(?P<comment>#[^\n]*)|(?P<quotes>'''|\"\"\")(?:\\.|.)*?(?:(?P=quotes)|\Z)"""
    rf"|{_QUOTED}|{_STRUCTURE}",
    re.DOTALL,
)
_SLASH_COMMENTS = re.compile(
    r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
    r"""|R"(?P<mark>\w{0,16})\(.*?(?:\)(?P=mark)"|\Z)|\b\d\w*(?:'\w+)+"""
    rf"|{_QUOTED}|{_STRUCTURE}",
    re.DOTALL,
)
_SLASH_SUFFIXES = frozenset({".asc", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc"})
_LONGEST = 24
"""Lines in a statement. A longer one has a stray bracket, which must not swallow the file."""


class Statement(NamedTuple):
    """Lines that brackets hold together, and the comments that start on them, by line."""

    lines: range
    comments: list[tuple[int, str]]


def statements(file: str, text: str) -> Iterator[Statement]:
    """The statements of `text`, whose lines count from 1. Any text is accepted."""
    slashes = os.path.splitext(file)[1].lower() in _SLASH_SUFFIXES
    first = line = 1
    depth = 0
    comments: list[tuple[int, str]] = []
    for token in (_SLASH_COMMENTS if slashes else _HASH_COMMENTS).finditer(text):
        kind = token.lastgroup
        if kind == "comment":
            comments.append((line, token[0]))
        elif kind == "open":
            depth += 1
        elif kind == "close":
            depth = max(depth - 1, 0)
        line += token[0].count("\n")
        if kind == "newline" and (not depth or line - first >= _LONGEST):
            yield Statement(range(first, line), comments)
            first, depth, comments = line, 0, []
    yield Statement(range(first, line + 1), comments)
