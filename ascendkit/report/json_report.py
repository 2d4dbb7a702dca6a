"""The JSON report."""

import json
from collections.abc import Sequence
from pathlib import Path

from ascendkit.report.launch import LaunchReport

VERSION = 1


def write_json_report(launches: Sequence[LaunchReport], path: Path) -> None:
    document = {
        "version": VERSION,
        "launches": [
            {
                "kernel": launch.kernel,
                "device": launch.device,
                "time_us": launch.time_us,
                "findings": [
                    {
                        key: getattr(finding, key)
                        for key in ("code", "severity", "message", "file", "line")
                    }
                    for finding in launch.findings
                ],
            }
            for launch in launches
        ],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
