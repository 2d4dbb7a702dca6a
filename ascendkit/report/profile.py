"""The folder of files that a profiled run leaves."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from ascendkit.report import json_report
from ascendkit.report.files import Writer, check_folder, holds_something, is_report, not_ours
from ascendkit.report.html import write_html
from ascendkit.report.launch import LaunchReport
from ascendkit.report.msprof import write_op_summary, write_pipe_utilization
from ascendkit.report.trace import write_trace

PAGE_NAME = "report.html"

_WRITERS = {
    json_report.REPORT_NAME: json_report.write_json,
    "op_summary.csv": write_op_summary,
    "PipeUtilization.csv": write_pipe_utilization,
    PAGE_NAME: write_html,
    "trace.json": write_trace,
}


def check_profile_folder(folder: str | PathLike[str]) -> Path:
    """The absolute path of `folder`. Raise OSError unless a profile can be written there."""
    path = check_folder(folder)
    taken = [name for name in _WRITERS if holds_something(path / name)]
    if taken and not is_report(path / json_report.REPORT_NAME, json_report.KEYS):
        raise not_ours(Path(folder, taken[0]))
    return path


def profile_files(reports: Sequence[LaunchReport], folder: Path) -> dict[Path, Writer]:
    return {folder / name: partial(write, reports) for name, write in _WRITERS.items()}
