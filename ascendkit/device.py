"""The modelled device: the settings under which kernels run, and the reports that they leave."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal, Self, get_args

from ascendkit.check import Checker
from ascendkit.hardware.parts import DEFAULT_PART, Part, find_part
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Finding, FindingLog, Severity
from ascendkit.machine.instruction import Reader
from ascendkit.machine.launch import Launch
from ascendkit.machine.launch_spec import DEFAULT_LOOP_LIMIT, LaunchSpec
from ascendkit.report import spool
from ascendkit.report.files import write_together
from ascendkit.report.findings import describe_findings
from ascendkit.report.footprints import Footprints
from ascendkit.report.launch import LaunchReport
from ascendkit.report.progress import progress
from ascendkit.report.recording import Recording
from ascendkit.report.summary import summarize_run
from ascendkit.report.usage import add_usage
from ascendkit.timing import CycleModel
from ascendkit.timing.result import EMPTY_L2, Timing

CheckMode = Literal["error", "warn", "off"]

_ENTERED: ContextVar[tuple["Device", ...]] = ContextVar("entered_devices", default=())


class KernelError(RuntimeError):
    """A launch had a finding that fails it. `report` is that launch's report."""

    def __init__(self, report: LaunchReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return describe_findings(self.report)


class Device:
    """Runs the kernels that are launched inside its `with` block, and keeps their reports.

    `profile=True` also records each instruction, for costs by line, advice and `write_profile`.
    A folder in its place does the same, and gets the profile's files when the block ends.
    With `fail_on="warning"`, a warning fails a launch as an error does.
    """

    _observed = True
    """Whether an enclosing `ascendkit run` hears of its launches."""

    def __init__(
        self,
        part: str | Part | None = None,
        check: CheckMode = "error",
        timing_only: bool = False,
        *,
        profile: bool | str | PathLike[str] = False,
        loop_limit: int = DEFAULT_LOOP_LIMIT,
        fail_on: Severity | None = None,
    ) -> None:
        if fail_on not in (None, *get_args(Severity)):
            raise ValueError(f"fail_on must be 'error' or 'warning', not {fail_on!r}")
        if check not in get_args(CheckMode):
            raise ValueError(f"check must be 'error', 'warn' or 'off', not {check!r}")
        if loop_limit < 1:
            raise ValueError(f"loop_limit must be at least 1, not {loop_limit}")
        self.part: Part = _ambient.part if part is None else find_part(part)
        self.check = check
        self.fail_on: Severity = fail_on or _ambient.fail_on
        self.timing_only = timing_only
        self.loop_limit = loop_limit
        self.launches: list[LaunchReport] = []
        self._in_l2 = EMPTY_L2
        self._part_is_fixed: bool = part is not None or _ambient._part_is_fixed
        self._larger_part: Part | None = _ambient._larger_part if part is None else None
        self._profiled = bool(profile)
        # Resolved and tried now: the script may change folder, or run for a long time.
        self._folder = None
        if profile and not isinstance(profile, bool):
            from ascendkit.report.profile import check_profile_folder

            self._folder = check_profile_folder(profile)

    def __repr__(self) -> str:
        return f"<Device {self.part.name}, check={self.check!r}, {len(self.launches)} launched>"

    def __enter__(self) -> Self:
        _ENTERED.set((*_ENTERED.get(), self))
        return self

    def __exit__(self, raised: object = None, *_: object) -> None:
        _ENTERED.set(_ENTERED.get()[:-1])
        # A block that fails before its first launch leaves the earlier profile alone.
        if self._folder is not None and (self.launches or not raised):
            self.write_profile(self._folder)

    def summary(self) -> str:
        """The launches so far, as `ascendkit run --profile` prints them."""
        return summarize_run(self.launches)

    def write_profile(self, folder: str | PathLike[str]) -> Path:
        """Write the HTML, JSON, trace and CSV files to `folder`. Return the HTML file's path."""
        from ascendkit.report.profile import PAGE_NAME, check_profile_folder, profile_files

        if not self._profiled:
            raise ValueError("nothing was recorded: make the Device with profile=True")
        path = check_profile_folder(folder)
        write_together(profile_files(self.launches, path))
        return path / PAGE_NAME

    def _suggest_part(self, name: str) -> None:
        """Take the part that a script names, unless the user chose one."""
        if not self._part_is_fixed:
            self.part, self._larger_part = find_part(name), None

    def _offer_larger_part(self, name: str) -> None:
        """Allow that part to a launch that is too wide for this one, unless the user chose one."""
        if not self._part_is_fixed:
            self._larger_part = find_part(name)

    def _launch(self, spec: LaunchSpec, body: Callable[[Core], None]) -> LaunchReport:
        spec = replace(
            spec,
            checked=self.check != "off",
            timing_only=self.timing_only,
            loop_limit=self.loop_limit,
        )
        launch = Launch(spec)
        profiled = self._profiled or (self._observed and _ambient._profiled)
        checker, cycle_model = Checker(launch), CycleModel(spec, profiled, self._in_l2)
        footprints = Footprints(spec.arguments)
        readers: list[Reader] = [cycle_model]
        if spec.checked:
            readers.append(checker)
        if profiled:
            readers.append(footprints)
        report = LaunchReport(spec.kernel, spec.part.name, spec.blocks)
        report.arguments = dict(spec.shown_arguments)
        try:
            with progress(launch, body) as watched_body:
                launch.run(watched_body, readers)
                checker.finish()
                timing = cycle_model.finish()
            self._in_l2 = timing.leftovers
            report.completed = not (launch.stopped or launch.blocked)
            add_usage(report, timing, spec.part)
            if timing.timeline is not None:
                _add_profile(report, spec, timing, footprints)
        except BaseException:
            self._conclude(launch, report)
            _print_findings(report)  # They may be why the kernel raised.
            raise
        self._conclude(launch, report)
        if report.failed:
            raise KernelError(report)
        _print_findings(report)
        return report

    def _conclude(self, launch: Launch, report: LaunchReport) -> None:
        for finding in launch.findings.collected():
            if finding.severity == "error" and not report.completed:
                finding.waiver = None  # One of them may be why it has no result.
            (report.waived if finding.waiver else report.findings).append(finding)
        spec, report.remarks = launch.spec, launch.findings.remarks
        if spec.checked:
            files = (spec.site.file, *spec.front_end.files())
            report.waivers = launch.findings.waivers.listed(files)
        report.instructions = sum(core.issued for core in launch.cores)
        failing = report.errors if self.fail_on == "error" else report.findings
        report.failed = self.check == "error" and bool(failing)
        self._record(report)

    def _report_on_host(self, call: str, finding: Finding) -> None:
        """A fault in a C++ program's own `call`, which is reported as a launch of no blocks."""
        if self.check == "off":
            return
        report = LaunchReport(call, self.part.name, 0, completed=True)
        log = FindingLog()
        log.add(finding)
        (report.waived if finding.waiver else report.findings).append(finding)
        failing = report.errors if self.fail_on == "error" else report.findings
        report.failed = self.check == "error" and bool(failing)
        self._record(report)
        if report.failed:
            raise KernelError(report)
        _print_findings(report)

    def _record(self, report: LaunchReport) -> None:
        self.launches.append(report)
        if self._observed:
            _ambient._observe(report)

    def _observe(self, report: LaunchReport) -> None:
        """Hear of a launch on a device that was entered while this one was the ambient one."""


def _print_findings(report: LaunchReport) -> None:
    if report.findings:
        print(describe_findings(report, sys.stderr), file=sys.stderr)


def _add_profile(
    report: LaunchReport, spec: LaunchSpec, timing: Timing, footprints: Footprints
) -> None:
    # Imported here, so that a run without a profile starts sooner.
    from ascendkit.report.advice import advise

    recording = report._recording = Recording(spec, timing, footprints)
    report.lines, report.calls = recording.costs()
    if report.completed:
        report.advice = advise(recording, report.roofline, report.lines)


class _Unattended(Device):
    """Runs the launches outside any `with` block. Nobody can read its reports."""

    def __init__(self) -> None:
        super().__init__(DEFAULT_PART, fail_on="error")
        self._part_is_fixed = False

    def _record(self, report: LaunchReport) -> None:
        pass


class RunDevice(Device):
    """Runs the launches outside any `with` block, and collects those of every other Device."""

    _spool: spool.Spool | None = None
    _process: int | None = None
    """The one that keeps the reports. Any other is a worker, which sends them to the spool."""

    @contextmanager
    def everywhere(self) -> Iterator[None]:
        """Take the launches of every thread, and of every process that starts meanwhile."""
        global _ambient
        settings = {
            "part": self.part.name if self._part_is_fixed else None,
            "check": self.check,
            "timing_only": self.timing_only,
            "profile": self._profiled,
            "loop_limit": self.loop_limit,
            "fail_on": self.fail_on,
        }
        with spool.offering(settings) as self._spool:
            outer, _ambient, self._process = _ambient, self, os.getpid()
            try:
                yield
            finally:
                _ambient = outer
                self.launches += self._spool.reports()
                for report in self.launches:
                    outer._observe(report)

    def _record(self, report: LaunchReport) -> None:
        self._observe(report)

    def _observe(self, report: LaunchReport) -> None:
        if self._spool is None or self._process == os.getpid():
            self.launches.append(report)
        else:
            self._spool.add(report)


_ambient: Device = _Unattended()
if (_offer := spool.inherited()) is not None:
    _ambient = RunDevice(**_offer[1])
    _ambient._spool = _offer[0]


def current_device() -> Device:
    """The device on which a kernel launched now would run."""
    entered = _ENTERED.get()
    return entered[-1] if entered else _ambient
