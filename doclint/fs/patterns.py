"""Path patterns, as configuration gives them."""

import re
import unicodedata
from functools import cache

_PIECE = re.compile(r"(?:\*\*/)+|\*{2,}|.", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}


def nfc(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _translate(piece: re.Match[str]) -> str:
    if piece[0].startswith("**"):
        return "(?:.*/)?" if piece[0].endswith("/") else ".*"
    return _WILDCARDS.get(piece[0]) or re.escape(piece[0])


@cache
def _compile(patterns: tuple[str, ...]) -> re.Pattern[str]:
    bodies = [nfc(pattern).removeprefix("./").strip("/") for pattern in patterns]
    either = "|".join(
        ".*" if body in ("", ".") else _PIECE.sub(_translate, body) for body in bodies
    )
    return re.compile(f"(?:{either})(?:/|\\Z)", re.DOTALL)


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    """Whether a pattern names `path` or a folder above it. `*` stops at a slash, `**` does not."""
    return bool(patterns) and _compile(patterns).match(nfc(path)) is not None
