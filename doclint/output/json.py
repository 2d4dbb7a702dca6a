"""A JSON list of findings."""

from doclint.output.report import Report, to_json


def render(report: Report) -> str:
    return to_json(
        [
            {
                "rule": finding.rule,
                "clause": finding.clause,
                "severity": finding.severity,
                "path": report.shown(finding.path),
                "line": finding.line,
                "column": finding.column,
                "message": finding.message,
            }
            for finding in report.findings
        ]
    )
