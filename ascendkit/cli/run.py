"""`ascendkit run`."""

import argparse
import os
import sys

from ascendkit.cli.errors import UsageError
from ascendkit.cli.program import Program
from ascendkit.cli.script import Script
from ascendkit.cli.streams import flush_output
from ascendkit.device import RunDevice
from ascendkit.machine.launch_spec import DEFAULT_LOOP_LIMIT
from ascendkit.report.findings import describe_remarks
from ascendkit.report.outputs import Outputs
from ascendkit.report.summary import brief
from ascendkit.report.text import printable, short_path


def execute(options: argparse.Namespace) -> int:
    script = Script.from_options(options)
    program = Program.from_options(options, script)
    device = _make_device(options)
    outputs = _check_outputs(options, script)
    status = None
    try:
        with device.everywhere():
            status = (program or script).run()
    finally:
        # A script that fails before its first launch leaves the earlier reports alone.
        if device.launches or status == 0 or not outputs.replaced():
            outputs.write(device.launches)
    try:
        flush_output()
    finally:
        if summary := _summary(device, outputs, status):
            print(summary, file=sys.stderr)
    failed = any(
        (launch.failed and options.check == "error") or (launch.errors and not launch.completed)
        for launch in device.launches
    )
    return status or int(failed)


def _make_device(options: argparse.Namespace) -> RunDevice:
    try:
        return RunDevice(
            options.device,
            options.check,
            options.timing_only,
            profile=options.profile is not None,
            loop_limit=DEFAULT_LOOP_LIMIT if options.loop_limit is None else options.loop_limit,
            fail_on=options.fail_on,
        )
    except ValueError as error:
        raise UsageError(error) from None


def _check_outputs(options: argparse.Namespace, script: Script) -> Outputs:
    def refuse(output: str | os.PathLike[str] | None, inputs: list[str], role: str) -> None:
        existing = filter(os.path.isfile, inputs)
        if output and os.path.isfile(output) and any(os.path.samefile(output, e) for e in existing):
            raise UsageError(f"writing {short_path(str(output))} would overwrite {role}")

    for output in (options.json, options.sarif):
        refuse(output, [script.target, *(options.source or ())], "the script")
    try:
        outputs = Outputs(options.json, options.sarif, options.profile)
    except ValueError as error:
        raise UsageError(error) from None
    arguments = [value for word in script.args for value in (word, word.partition("=")[2])]
    for path in outputs.replaced():
        refuse(path, arguments, "one of the script's arguments")
    return outputs


def _summary(device: RunDevice, outputs: Outputs, status: int) -> str:
    launches = device.launches
    if not launches:
        return "" if status else "No kernel was launched."
    lines = describe_remarks(launches)
    if outputs.page is None:
        lines.append(brief(launches))
    else:
        lines += [device.summary(), "", f"profile: {printable(short_path(str(outputs.page)))}"]
    went_well = all(each.completed and not each.errors for each in launches)
    if status and device.timing_only and went_well:
        lines.append("--timing-only computes no results, so a check of them fails.")
    return "\n".join(lines)
