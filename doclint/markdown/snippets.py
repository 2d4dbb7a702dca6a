"""Resolving `--8<--` includes as pymdownx.snippets does."""

import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from doclint.fs.textfile import read_text, with_lf

_INCLUDE = re.compile(r"""[ \t]*-+8<-+(?:[ \t]+(?:"(.+)"|'(.+)'))?[ \t]*""")
_SPEC = re.compile(r"(?P<path>.+?)(?::(?P<section>[a-z][\w-]*)|(?P<ranges>:[-\d:,]*))?", re.I)
_SECTION_MARK = re.compile(r"-+8<-+[ \t]+\[[ \t]*(start|end)[ \t]*:[ \t]*([a-z][\w-]*)", re.I)


class SnippetError(Exception):
    """An include names a file, section or line range that is not there."""


class Snippet(NamedTuple):
    path: Path
    line: int
    text: str


def includes(text: str) -> Iterator[tuple[int, str]]:
    """Each include in `text`, as its line (from 0) and what it names."""
    if "8<" not in text:
        return
    in_block = False
    for number, line in enumerate(text.split("\n")):
        match = _INCLUDE.fullmatch(line)
        if match and (spec := match[1] or match[2]):
            if not spec.startswith(";"):
                yield number, spec
        elif match:
            in_block = not in_block
        elif in_block and line.strip() and not line.strip().startswith(";"):
            yield number, line.strip()


def locate(spec: str, folders: Sequence[Path]) -> Path | None:
    """The file that an include names. Like the extension, this never leaves the folders."""
    match = _SPEC.fullmatch(spec.strip())
    for folder in folders if match else ():
        path = Path(os.path.normpath(folder / match["path"])) if match else folder
        if path.is_relative_to(folder) and os.path.isfile(path):
            return path
    return None


def resolve(spec: str, folders: Sequence[Path]) -> Snippet:
    """Read `FILE`, `FILE:SECTION` or `FILE:FIRST:LAST` from the first folder that has it."""
    match = _SPEC.fullmatch(spec.strip())
    if not match:
        raise SnippetError("the include names no file")
    name = match["path"]
    path = locate(spec, folders)
    if path is None:
        raise SnippetError(f"{name} does not exist")
    try:
        lines = with_lf(read_text(path)[0]).removesuffix("\n").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise SnippetError(f"{name} can't be read: {error}") from None
    if match["section"]:
        numbers = _section(lines, match["section"], name)
    elif match["ranges"]:
        numbers = _ranges(len(lines), match["ranges"][1:], name)
    else:
        numbers = list(range(len(lines)))
    kept = ["" if _SECTION_MARK.search(lines[number]) else lines[number] for number in numbers]
    return Snippet(path, numbers[0] + 1 if numbers else 1, textwrap.dedent("\n".join(kept) + "\n"))


def _section(lines: list[str], section: str, name: str) -> list[int]:
    marks: dict[str, int] = {}
    for number, line in enumerate(lines):
        if (mark := _SECTION_MARK.search(line)) and mark[2] == section:
            marks.setdefault(mark[1].lower(), number)
    if "start" not in marks:
        raise SnippetError(f"{name} has no section '{section}'")
    return list(range(marks["start"] + 1, marks.get("end", len(lines))))


def _ranges(length: int, ranges: str, name: str) -> list[int]:
    numbers: list[int] = []
    for part in ranges.split(","):
        first, _, last = part.partition(":")
        try:
            start, stop = int(first or 1), int(last or length)
        except ValueError:
            raise SnippetError(f"'{part}' is not a line range") from None
        chosen = range(length)[max(start - 1, 0) if start >= 0 else start : stop]
        if not chosen or stop > length:
            raise SnippetError(f"{name} has {length} lines, so no lines {part}")
        numbers += chosen
    return numbers
