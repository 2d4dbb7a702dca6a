"""Counts by clause and rule."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from doclint.index.record import Finding
from doclint.output.report import Report, to_json
from doclint.rules import all_rules


class Count(NamedTuple):
    clause: str
    rule: str
    errors: int
    warnings: int


def counts(findings: list[Finding]) -> list[Count]:
    """A row for each rule that found something, in the order of the clauses."""
    tally = Counter((finding.rule, finding.severity) for finding in findings)
    rows = (
        Count(rule.clause, name, tally[name, "error"], tally[name, "warning"])
        for name, rule in all_rules().items()
    )
    return [row for row in rows if row.errors or row.warnings]


def _row(label: str, rows: list[Count]) -> str:
    errors, warnings = sum(row.errors for row in rows), sum(row.warnings for row in rows)
    return f"{label:<26}{errors:>7,}{warnings:>10,}\n"


def render(report: Report, *, as_json: bool) -> str:
    rows = counts(report.findings)
    if as_json:
        return to_json([row._asdict() for row in rows])
    lines = [f"{'clause and rule':<26}{'errors':>7}{'warnings':>10}\n"] if rows else []
    for clause, group in groupby(rows, key=lambda row: row.clause):
        own = list(group)
        lines += [_row(clause, own), *(_row(f"  {row.rule}", [row]) for row in own)]
    return "".join(lines)
