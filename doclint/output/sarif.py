"""SARIF 2.1.0, for code scanning."""

import os
from typing import Any
from urllib.parse import quote

from doclint import __version__
from doclint.index.record import Finding
from doclint.output.explanation import describe
from doclint.output.report import Report, to_json
from doclint.rules import all_rules
from doclint.rules.base import Rule

# In a SARIF message, brackets make a link and braces a placeholder.
_LITERAL = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def _descriptor(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "help": {"text": rule.remedy, "markdown": describe(rule)},
        "defaultConfiguration": {"level": rule.severity, "enabled": not rule.opt_in},
        "properties": {"tags": [rule.clause]},
    }


def _location(report: Report, finding: Finding) -> dict[str, Any]:
    uri = quote(os.fsencode(report.shown(finding.path)))
    region = {"startLine": finding.line, "startColumn": finding.column}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def render(report: Report) -> str:
    names = sorted({finding.rule for finding in report.findings})
    rules = [_descriptor(all_rules()[name]) for name in names]
    results = [
        {
            "ruleId": finding.rule,
            "ruleIndex": names.index(finding.rule),
            "level": finding.severity,
            "message": {"text": finding.message.translate(_LITERAL)},
            "locations": [_location(report, finding)],
            "partialFingerprints": {"doclint/v1": fingerprint},
        }
        for finding, fingerprint in report.fingerprinted()
    ]
    driver = {"name": "doclint", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return to_json({"$schema": schema, "version": "2.1.0", "runs": [run]})
