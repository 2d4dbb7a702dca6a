"""Findings as text."""

import linecache
import os

from ascendkit.machine.findings import Finding, Site
from ascendkit.report.launch import LaunchReport

_CORES_NAMED = 3


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_path(file: str) -> str:
    """`file` relative to the working folder if it lies below it."""
    return file.removeprefix(os.getcwd() + os.sep)


def describe_findings(report: LaunchReport) -> str:
    heading = f"{report.kernel} on {report.device}: {plural(len(report.findings), 'finding')}"
    return "\n\n".join([heading, *map(describe_finding, report.findings)])


def describe_finding(finding: Finding) -> str:
    lines = _quote(finding.site, f"{finding.severity}[{finding.code}]: {finding.message}")
    for note in finding.notes:
        lines += _quote(note.site, f"note: {note.text}")
    if finding.cores:
        cores = ", ".join(finding.cores[:_CORES_NAMED])
        if len(finding.cores) > _CORES_NAMED:
            cores += f" and {len(finding.cores) - _CORES_NAMED} more"
        lines.append(f"  seen: {plural(finding.count, 'time')} on {cores}")
    if finding.fix:
        lines.append(f"  fix: {finding.fix}")
    lines.append(f"  docs: {finding.doc}")
    return "\n".join(lines)


def _quote(site: Site, text: str) -> list[str]:
    heading = f"{short_path(site.file)}:{site.line}: {text}"
    source = linecache.getline(site.file, site.line).strip()
    return [heading, f"    {source}"] if source else [heading]
