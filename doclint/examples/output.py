"""Comparing what an example printed with what its page shows, and updating the page."""

import difflib
import re
from pathlib import Path

from doclint.fs.textfile import read_text, split_lines, with_lf, write_text
from doclint.markdown.fences import CodeFence, code_fences

_MARKER = re.compile("`{3,}|~{3,}")
_WILDCARD = re.compile(r"^[ ]*\.\.\.\n|\.\.\.", re.MULTILINE)


def _tidy(text: str) -> str:
    body = "\n".join(line.expandtabs(4).rstrip() for line in text.splitlines()).strip("\n")
    return body + "\n"


def matches(shown: str, printed: str) -> bool:
    """Whether the texts agree. `...` stands for any text, and alone on a line for any lines."""
    first, *rest = _WILDCARD.split(_tidy(shown))
    printed = _tidy(printed)
    if not rest:
        return printed == first
    if not printed.startswith(first):
        return False
    position = len(first)
    for piece in rest[:-1]:
        position = printed.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return printed[position:].endswith(rest[-1])


def difference(shown: str, printed: str) -> str:
    sides = _tidy(shown).splitlines(), _tidy(printed).splitlines()
    return "\n".join(difflib.unified_diff(*sides, "the page", "printed", lineterm=""))


def rewrite_outputs(page: Path, outputs: list[tuple[CodeFence, str]]) -> None:
    """Put each text into its fence, keeping the page's encoding, line ends and indentation."""
    text, encoding = read_text(page)
    fences = code_fences(with_lf(text))
    if any(fence not in fences for fence, _ in outputs):
        raise OSError(0, "it changed while its examples ran")
    lines = split_lines(text)
    for fence, printed in sorted(outputs, key=lambda pair: -pair[0].line):
        opener = lines[fence.line - 1]
        indent = re.sub(r"[^>\t]", " ", re.split("[`~]", opener)[0])
        ending = opener[len(opener.rstrip("\r\n")) :]
        body = [(indent + line).rstrip() + ending for line in _tidy(printed).splitlines()]
        closer = fence.line + fence.code.count("\n")
        marker = _MARKER.findall(opener)[0]
        longer = marker
        while any(line.lstrip(" \t>").startswith(longer) for line in body):
            longer += marker[0]  # Otherwise this line of the output would end the fence.
        for number in (fence.line - 1, closer) if closer < len(lines) else ():
            lines[number] = lines[number].replace(marker, longer, 1)
        options = len(fence.code) - len(fence.code.lstrip("\n")) if fence.directive else 0
        lines[fence.line + options : closer] = body
    write_text(page, "".join(lines), encoding)
