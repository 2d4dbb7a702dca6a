"""A Code Quality report, which GitLab shows in merge requests."""

from doclint.output.report import Report, to_json

_SEVERITY = {"error": "major", "warning": "minor"}


def render(report: Report) -> str:
    return to_json(
        [
            {
                "description": finding.message,
                "check_name": finding.rule,
                "fingerprint": fingerprint,
                "severity": _SEVERITY[finding.severity],
                "location": {"path": report.shown(finding.path), "lines": {"begin": finding.line}},
            }
            for finding, fingerprint in report.fingerprinted()
        ]
    )
