"""The folder of files that a profiled run leaves."""

from pathlib import Path

from ascendkit.report.files import replacing
from ascendkit.report.html import write_html
from ascendkit.report.json_report import REPORT_NAME, write_json
from ascendkit.report.launch import LaunchReport
from ascendkit.report.msprof import write_op_summary, write_pipe_utilization
from ascendkit.report.trace import write_trace

_PAGE_NAME = "report.html"

_WRITERS = {
    REPORT_NAME: write_json,
    "op_summary.csv": write_op_summary,
    "PipeUtilization.csv": write_pipe_utilization,
    _PAGE_NAME: write_html,
    "trace.json": write_trace,
}


def write_profile(reports: list[LaunchReport], folder: Path) -> Path:
    """Write every file, and return the path of the HTML page."""
    for name, write in _WRITERS.items():
        with replacing(folder / name) as file:
            write(reports, file)
    return folder / _PAGE_NAME
