"""One line for each finding, in the form that editors and terminals turn into a link."""

import os
import sys

from doclint.index.record import Finding
from doclint.output.escape import one_line
from doclint.output.report import Report, counted

_STYLES = {"error": "1;31", "warning": "1;33", "place": "1", "rule": "2"}


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def render(report: Report) -> str:
    def styled(text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if report.colour else text

    lines = []
    for finding in report.findings:
        path = one_line(report.shown(finding.path))
        # A line that starts with :: is a command to GitHub's runner.
        path = f"./{path}" if path.lstrip().startswith(":") else path
        place = styled(f"{path}:{finding.line}:{finding.column}:", "place")
        severity = styled(f"{finding.severity}:", finding.severity)
        rule = styled(f"[{finding.rule}]", "rule")
        lines.append(f"{place} {severity} {one_line(finding.message)} {rule}\n")
    return "".join(lines)


def summary(findings: list[Finding], pages: int) -> str:
    if not findings:
        return f"No findings in {counted(pages, 'page')}."
    errors = sum(finding.severity == "error" for finding in findings)
    counts = f"{counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}"
    fixable = sum(bool(finding.edits) for finding in findings)
    hint = f" --fix can fix {fixable:,}." if fixable else ""
    return f"{counts} in {counted(pages, 'page')}.{hint}"
