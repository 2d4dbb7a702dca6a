"""Comments addressed to doclint: `<!-- doclint: disable-next-line RULES -->` and its kin."""

import re
import sys
from collections.abc import Iterator

from doclint.index.record import Suppression
from doclint.markdown.page import Page

PAGE_KINDS = ("api", "case", "choice", "host", "overview", "paradigm")
MALFORMED = "?"
"""Starts the selector of a comment that is not understood, so that it is reported."""

_DIRECTIVE = re.compile(r"<!--\s*doclint(?:\s*:|(?=-(?:dis|en)able))(.{0,500}?)-->", re.DOTALL)
_NOT_SPACE = re.compile(r"[^\s>]")
_END = sys.maxsize


def _directives(page: Page) -> Iterator[tuple[re.Match[str], str, list[str]]]:
    for match in _DIRECTIVE.finditer(page.text) if "doclint" in page.text else ():
        if not page.in_code(match.start()):
            words = match[1].partition(" -- ")[0].replace(",", " ").split() or [""]
            yield match, words[0], words[1:]


def not_understood(selector: str) -> str:
    words = selector.removeprefix(MALFORMED)
    if words.startswith("-"):  # As other linters spell it.
        return f"'doclint{words}' has no effect; write 'doclint: {words[1:]}'"
    return f"'{words}' is not a doclint comment that has any effect here"


def declared_kinds(page: Page) -> set[str]:
    return {kind for _, verb, kinds in _directives(page) if verb == "kind" for kind in kinds}


def suppressions(page: Page) -> list[Suppression]:
    found: list[Suppression] = []
    for match, verb, selectors in _directives(page):
        line, column = page.position(match.start())
        following = _NOT_SPACE.search(page.text, match.end())
        next_line = max(line + 1, page.position(following.start())[0] if following else 0)
        covered = {
            "disable-line": (line, line),
            "disable-next-line": (next_line, next_line),
            "disable": (line, _END),
            "disable-file": (0, _END),
        }
        if verb in covered:
            found += [Suppression(line, column, s, *covered[verb]) for s in selectors or ["all"]]
            continue
        understood = verb == "kind" and bool(selectors) and set(selectors) <= set(PAGE_KINDS)
        for index, earlier in enumerate(found) if verb == "enable" else ():
            is_open = earlier.first and earlier.last == _END
            if is_open and (not selectors or earlier.selector in selectors):
                found[index], understood = earlier._replace(last=line), True
        if not understood:
            found.append(Suppression(line, column, MALFORMED + " ".join([verb, *selectors]), 0, 0))
    return found
