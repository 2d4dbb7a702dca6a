"""Workflow commands, which GitHub Actions shows as annotations."""

from doclint.output.escape import one_line
from doclint.output.report import Report


def _data(text: str) -> str:
    return one_line(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def render(report: Report) -> str:
    return "".join(
        f"::{finding.severity} file={_property(report.shown(finding.path))},line={finding.line},"
        f"col={finding.column},title={finding.rule} ({finding.clause})::{_data(finding.message)}\n"
        for finding in report.findings
    )
