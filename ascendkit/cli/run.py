"""`ascendkit run`."""

import argparse
import sys
from pathlib import Path

from ascendkit.cli.errors import UsageError
from ascendkit.cli.script import Script
from ascendkit.device import Device, set_ambient_device
from ascendkit.machine.launch import DEFAULT_LOOP_LIMIT
from ascendkit.report.json_report import write_json_report
from ascendkit.report.launch import LaunchReport
from ascendkit.report.terminal import summarize


class _CommandDevice(Device):
    """Also collects the launches of any Device that the script makes for itself."""

    def _observe(self, report: LaunchReport) -> None:
        self.launches.append(report)


def execute(options: argparse.Namespace) -> int:
    script = Script.from_options(options)
    loop_limit = DEFAULT_LOOP_LIMIT if options.loop_limit is None else options.loop_limit
    try:
        device = _CommandDevice(
            options.device, options.check, options.timing_only, loop_limit=loop_limit
        )
    except ValueError as error:
        raise UsageError(error) from None
    # Resolved and tried first: the script may change folder, or run for a long time.
    report_path = Path(options.json).absolute() if options.json else None
    _write_report([], report_path)
    set_ambient_device(device)
    try:
        status = script.run()
    finally:
        set_ambient_device(None)
        _write_report(device.launches, report_path)
    sys.stdout.flush()
    print(summarize(device.launches), file=sys.stderr)
    failed = any(
        launch.errors and (options.check == "error" or not launch.completed)
        for launch in device.launches
    )
    return status or int(failed)


def _write_report(launches: list[LaunchReport], path: Path | None) -> None:
    if path is not None:
        try:
            write_json_report(launches, path)
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
