import re
from collections.abc import Iterator

from doclint.config.schema import Config
from doclint.index.record import Problem, problem
from doclint.markdown.page import Page, Span
from doclint.markdown.terms import heading_names, terms
from doclint.rules.base import Example, Rule

_PAGE = """# Fill

## Prototype

`Fill(dst, value)`

## Parameters

| Name | Meaning |
|---|---|
| dst | The result. It must be 32-byte aligned. |

## Constraints

{}"""
# A range is a limit if it gives bounds, and not if it only lists the members of an enumeration.
_RANGE = re.compile("范围|range", re.IGNORECASE)
_WAIVED = re.compile(r"(?:不需要|无需|不要求|need not)[^，。,.]*\Z")
_BOUNDS = re.compile(
    r"[^。.\n]{0,30}?(?:[\[(（]\s*-?\d[^,，]{0,12}[,，]|\d\s*(?:[~～–-]|to|到)\s*\d)"
)


def _first_limit(page: Page, cell: Span, config: Config) -> str:
    text = page.plain(*cell)
    for word, (start, end) in terms(config.words.limit).find(text):
        if _WAIVED.search(text, max(start - 20, 0), start):
            continue
        if not _RANGE.search(word) or _BOUNDS.match(text, end):
            return word
    return ""


class BuriedConstraints(Rule):
    """The Constraints section says "none", while the parameter table states limits.

    The section has only one of `words.none`, and a row under one of `headings.parameters` has one
    of `words.limit`. A range counts if it has numbers for bounds.
    """

    name = "buried-constraints"
    clause = "DOC-READ-01"
    why = "A reader who checks Constraints is told that there is nothing to watch for."
    remedy = "List those limits under Constraints, each with what happens if it is broken."
    blind_spot = "Limits in other words or outside a table, and a section that lists only some."
    example = Example(
        "docs/api/Fill.md",
        failing=_PAGE.format("None."),
        passing=_PAGE.format("`dst` is 32-byte aligned, or the core faults."),
    )

    def check_page(self, page: Page, config: Config) -> Iterator[Problem]:
        sections = (
            list(page.sections(heading_names(config.headings.constraints)))
            if "api" in page.kinds
            else []
        )
        is_none = terms(config.words.none).is_all
        if not sections or not all(
            is_none(page.plain(*span).rstrip("。.")) for _, span in sections
        ):
            return
        for _, (start, end) in page.sections(heading_names(config.headings.parameters)):
            tables = (table for table in page.tables if start <= table.start < end)
            for row in (row for table in tables for row in table.rows[1:] if len(row) > 1):
                if word := _first_limit(page, Span(row[1].start, row[-1].end), config):
                    line, name = page.position(row[0].start)[0], page.plain(*row[0])[:40]
                    message = (
                        f"Constraints says there are none, but line {line} limits '{name}' ({word})"
                    )
                    yield problem(page, sections[0][0].start, message)
                    return
