"""Comments that waive findings: `ascendkit: ignore[CODE, ...] REASON`."""

import linecache
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ascendkit.machine.site import Site
from ascendkit.machine.statements import statements

_MARK = "ascendkit:"
_WAIVER = re.compile(rf"{_MARK}[ \t]*ignore\[(?P<codes>[^\[\]\n]*)\](?P<reason>[^\n]*)")


@dataclass(frozen=True)
class Waiver:
    """One code that one comment waives."""

    site: Site
    code: str
    reason: str = ""
    used: bool = False


def scan(file: str, text: str) -> Iterator[tuple[range, Waiver]]:
    """Each waiver in a file's text, with the lines of the statement that it belongs to."""
    for lines, comments in statements(file, text):
        for line, comment in comments:
            for found in _WAIVER.finditer(comment):
                site = Site(file, line + comment.count("\n", 0, found.start()))
                reason = found["reason"].removesuffix("*/").strip(" \t\r:-")
                for code in dict.fromkeys(map(str.strip, found["codes"].split(","))):
                    yield lines, Waiver(site, code, reason)


@lru_cache(maxsize=256)
def _by_line(file: str, text: str) -> dict[tuple[int, str], Waiver]:
    return {(line, each.code): each for lines, each in scan(file, text) for line in lines}


class Waivers:
    """The waivers in the files of one launch, and which of them have been used."""

    def __init__(self) -> None:
        self._files: dict[str, dict[tuple[int, str], Waiver]] = {}
        self._used: set[Waiver] = set()

    def covering(self, code: str, sites: Iterable[Site]) -> Waiver | None:
        """A waiver of `code` on any of `sites` or their callers. All such count as used."""
        found = [
            waiver
            for site in sites
            for file, line in (site, *site.callers)
            if (waiver := self._of(file).get((line, code)))
        ]
        self._used.update(found)
        return found[0] if found else None

    def listed(self, files: Iterable[str]) -> list[Waiver]:
        """Every waiver in `files`, and in the files that findings have named."""
        for file in files:
            self._of(file)
        every = dict.fromkeys(each for found in self._files.values() for each in found.values())
        return [replace(each, used=each in self._used) for each in every]

    def _of(self, file: str) -> dict[tuple[int, str], Waiver]:
        found = self._files.get(file)
        if found is None:
            text = "".join(linecache.getlines(file))
            found = self._files[file] = _by_line(file, text) if _MARK in text else {}
        return found


def unused(waivers: Iterable[Waiver]) -> list[Waiver]:
    """Of the waivers of several launches, those that none of them used."""
    every = list(waivers)
    used = {(each.site, each.code) for each in every if each.used}
    return list(dict.fromkeys(each for each in every if (each.site, each.code) not in used))
