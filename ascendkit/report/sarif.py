"""Findings as SARIF 2.1.0, which code-scanning services show at their source lines."""

import hashlib
import json
import linecache
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from ascendkit.machine.findings import MEANINGS, Finding
from ascendkit.machine.site import Site
from ascendkit.machine.waivers import Waiver
from ascendkit.report.findings import distinct_findings, unused_waivers, why_unused
from ascendkit.report.launch import LaunchReport

KEYS = ("$schema", "version", "runs")

_UNUSED = "unused-waiver"
_RULES = dict([*MEANINGS.items(), (_UNUSED, "A comment waives a finding that did not occur")])
_Json = dict[str, Any]


def write_sarif(reports: Sequence[LaunchReport], root: Path, file: TextIO) -> None:
    """One result for each distinct finding. Paths below `root` are relative to it."""
    from importlib.metadata import version

    results = [
        _result(finding, launches, root)
        for waived in (False, True)
        for finding, launches in distinct_findings(reports, waived)
    ]
    results += [_unused(waiver, root) for waiver in unused_waivers(reports)]
    rules = [{"id": code, "shortDescription": {"text": text}} for code, text in _RULES.items()]
    run = {
        "tool": {
            "driver": {"name": "ascendkit", "version": version("ascendkit-npu"), "rules": rules}
        },
        "originalUriBaseIds": {"SRCROOT": {"uri": root.as_uri().rstrip("/") + "/"}},
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    json.dump({"$schema": schema, "version": "2.1.0", "runs": [run]}, file, indent=2)
    file.write("\n")


def _result(finding: Finding, launches: list[LaunchReport], root: Path) -> _Json:
    site = finding.site
    fix = f" Fix: {finding.fix}." if finding.fix else ""
    related = [(note.site, note.text) for note in finding.notes]
    related += [(caller, "called from here") for caller in site.callers]
    result = {
        "ruleId": finding.code,
        "level": finding.severity,
        "message": _message(f"{finding.message.rstrip('.')}.{fix}"),
        "locations": [_location(site, root)],
        "relatedLocations": [
            {"id": number, "message": _message(text), **_location(where, root)}
            for number, (where, text) in enumerate(related, 1)
        ],
        "partialFingerprints": {"ascendkit/v1": _fingerprint(finding, root)},
        "properties": {
            "kernels": list(dict.fromkeys(launch.kernel for launch in launches)),
            "parts": list(dict.fromkeys(launch.device for launch in launches)),
        },
    }
    if finding.waiver is not None:
        result["suppressions"] = [{"kind": "inSource", "justification": finding.waiver.reason}]
    return result


def _unused(waiver: Waiver, root: Path) -> _Json:
    return {
        "ruleId": _UNUSED,
        "level": "note",
        "message": _message(why_unused(waiver)),
        "locations": [_location(waiver.site, root)],
    }


def _message(text: str) -> _Json:
    """Brackets would start a link, and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", re.sub(r"[{}]", r"\g<0>\g<0>", text))}


def _location(site: Site, root: Path) -> _Json:
    region = {"startLine": max(site.line, 1)}
    return {"physicalLocation": {"artifactLocation": _artifact(site, root), "region": region}}


def _artifact(site: Site, root: Path) -> dict[str, str]:
    path = root / site.file
    if not path.is_relative_to(root):
        return {"uri": path.as_uri()}
    uri = quote(path.relative_to(root).as_posix(), errors="surrogateescape")
    return {"uri": uri, "uriBaseId": "SRCROOT"}


def _fingerprint(finding: Finding, root: Path) -> str:
    """By the lines' text, so that an edit above them does not make the finding look new."""
    sites = (finding.site, *(note.site for note in finding.notes))
    facts = [(_artifact(site, root)["uri"], linecache.getline(*site).strip()) for site in sites]
    return hashlib.sha256(json.dumps([finding.code, facts]).encode()).hexdigest()[:32]
