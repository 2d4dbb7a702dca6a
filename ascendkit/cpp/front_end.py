"""Gives a launch the variables and the spelling of a C++ kernel."""

import linecache
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ascendkit.machine.findings import Site
from ascendkit.machine.front_end import FrontEnd

_NAME = r"(?:this->)?([\w.>-]+(?:\[[^\]]*\])?)"
_NAMINGS = [
    re.compile(rf"\bInitBuf(?:fer|Pool)\s*(?:<[^(]*>)?\(\s*{_NAME}\s*,"),
    re.compile(rf"{_NAME}\s*=[^=]"),
    re.compile(r"LocalTensor\s*<.*>\s*(\w+)\s*[({]"),
]


class Cpp(FrontEnd):
    """The session sets each core's line, from the stack that the child sends with a call."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = tuple(files)
        for file in self._files:
            _keep_lines(file)

    def variable_at(self, site: Site) -> str:
        line = linecache.getline(*site)
        if (before := linecache.getline(site.file, site.line - 1)).rstrip().endswith("="):
            line = before
        elif line.rstrip().endswith("("):
            line += linecache.getline(site.file, site.line + 1)
        matches = (pattern.search(line.partition("//")[0]) for pattern in _NAMINGS)
        return next((match[1] for match in matches if match), "")

    def files(self) -> Iterable[str]:
        return self._files

    def name(self, api: str) -> str:
        from ascendkit.cpp.spelling import name

        return name(api)

    def spell(self, text: str) -> str:
        from ascendkit.cpp.spelling import spell

        return spell(text)


def _keep_lines(file: str) -> None:
    """Reports quote the source as it was built, and `linecache` would read it as Python."""
    with suppress(OSError):  # A `#line` may name any file.
        data = Path(file).read_bytes()
        lines = [f"{line.decode('utf-8-sig', 'replace')}\n" for line in data.splitlines()]
        linecache.cache[file] = len(data), None, lines, file
