"""Path patterns, as configuration gives them: gitignore's syntax, from the project's root."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product

from pathspec import PathSpec, Pattern

from doclint.errors import UsageError

# For gitignore, `**` crosses folders only when it is a whole step of the path.
_INSIDE_A_NAME = re.compile(r"(?<=[^/*])\*{2,}|\*{2,}(?=[^/*])")
_MOST_STARS = 6


def nfc(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _lines(pattern: str) -> Iterator[str]:
    """The lines of a gitignore file that stand for one pattern."""
    sign, body = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    body = nfc(body).removeprefix("./").strip("/").replace("//", "/")
    first, *rest = _INSIDE_A_NAME.split("**" if body in ("", ".") else body, _MOST_STARS)
    for stars in product(["*", "*/**/*"], repeat=len(rest)):
        line = first + "".join(map(str.__add__, stars, rest))
        # A name such as [id].md also stands for itself.
        for spelling in dict.fromkeys([line, line.replace("[", "\\[")]):
            yield from (f"{sign}/{spelling}", f"{sign}/{spelling}/**")


@cache
def _compile(patterns: tuple[str, ...]) -> PathSpec[Pattern]:
    lines = [line for pattern in patterns for line in _lines(pattern)]
    try:
        return PathSpec.from_lines("gitignore", lines, backend="simple")
    except (ValueError, re.error) as error:
        raise UsageError(f"not a valid path pattern, among {list(patterns)}: {error}") from None


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    """Whether the last pattern that names `path`, or a folder above it, has no `!`."""
    return bool(patterns) and _compile(patterns).match_file(nfc(path).replace("//", "/"))
