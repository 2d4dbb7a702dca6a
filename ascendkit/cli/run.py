"""`ascendkit run`."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ascendkit.cli.errors import UsageError
from ascendkit.cli.script import Script
from ascendkit.device import Device, set_ambient_device
from ascendkit.machine.launch_spec import DEFAULT_LOOP_LIMIT
from ascendkit.report.files import check_folder, replacing
from ascendkit.report.json_report import write_json
from ascendkit.report.launch import LaunchReport
from ascendkit.report.summary import brief
from ascendkit.report.text import printable, short_path


class _CommandDevice(Device):
    """Also collects the launches of any Device that the script makes for itself."""

    def _observe(self, report: LaunchReport) -> None:
        self.launches.append(report)


def execute(options: argparse.Namespace) -> int:
    script = Script.from_options(options)
    device = _make_device(options)
    # Resolved and tried first: the script may change folder, or run for a long time.
    report_path = folder = None
    if options.profile is not None:
        with _writing(options.profile):
            folder = check_folder(options.profile)
    if options.json is not None:
        report_path = Path(options.json).absolute()
        if not script.is_module and report_path.resolve() == Path(script.target).resolve():
            raise UsageError(f"--json {options.json} would overwrite the script")
        if not report_path.is_char_device() and not report_path.is_fifo():
            _write_report([], report_path)
    page = None
    set_ambient_device(device)
    try:
        status = script.run()
    finally:
        set_ambient_device(None)
        with suppress(BrokenPipeError):  # The report is still wanted.
            sys.stdout.flush()
        if report_path is not None:
            _write_report(device.launches, report_path)
        if folder is not None:
            with _writing(folder):
                page = device.write_profile(folder)
    if not device.launches:
        summary = "" if status else "No kernel was launched."
    elif page is None:
        summary = brief(device.launches)
    else:
        summary = f"{device.summary()}\n\nprofile: {printable(short_path(str(page)))}"
    went_well = summary and all(each.completed and not each.errors for each in device.launches)
    if status and options.timing_only and went_well:
        summary += "\n--timing-only computes no results, so a check of them fails."
    if summary:
        print(summary, file=sys.stderr)
    failed = any(
        launch.errors and (options.check == "error" or not launch.completed)
        for launch in device.launches
    )
    return status or int(failed)


def _make_device(options: argparse.Namespace) -> Device:
    try:
        return _CommandDevice(
            options.device,
            options.check,
            options.timing_only,
            profile=options.profile is not None,
            loop_limit=DEFAULT_LOOP_LIMIT if options.loop_limit is None else options.loop_limit,
        )
    except ValueError as error:
        raise UsageError(error) from None


def _write_report(launches: list[LaunchReport], path: Path) -> None:
    with _writing(path), replacing(path) as file:
        write_json(launches, file)


@contextmanager
def _writing(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
