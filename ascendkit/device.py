"""The modelled device: the settings under which kernels run, and the reports that they leave."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import Literal, Self, get_args

from ascendkit.check import Checker
from ascendkit.hardware.parts import DEFAULT_PART, Part, find_part
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Reader
from ascendkit.machine.launch import DEFAULT_LOOP_LIMIT, Launch, LaunchSpec
from ascendkit.machine.values import Values
from ascendkit.report.findings import describe_findings
from ascendkit.report.launch import LaunchReport
from ascendkit.timing import CycleModel

CheckMode = Literal["error", "warn", "off"]

_ENTERED: ContextVar[tuple["Device", ...]] = ContextVar("entered_devices", default=())


class KernelError(RuntimeError):
    """A launch had an error finding. `report` is that launch's report."""

    def __init__(self, report: LaunchReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return describe_findings(self.report)


class Device:
    """Runs the kernels that are launched inside its `with` block, and keeps their reports."""

    def __init__(
        self,
        part: str | Part | None = None,
        check: CheckMode = "error",
        timing_only: bool = False,
        *,
        loop_limit: int = DEFAULT_LOOP_LIMIT,
    ) -> None:
        if check not in get_args(CheckMode):
            raise ValueError(f"check must be 'error', 'warn' or 'off', not {check!r}")
        if loop_limit < 1:
            raise ValueError(f"loop_limit must be at least 1, not {loop_limit}")
        self.part = find_part(DEFAULT_PART if part is None else part)
        self.check = check
        self.timing_only = timing_only
        self.loop_limit = loop_limit
        self.launches: list[LaunchReport] = []
        self._part_is_fixed = part is not None

    def __enter__(self) -> Self:
        _ENTERED.set((*_ENTERED.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _ENTERED.set(_ENTERED.get()[:-1])

    def _suggest_part(self, name: str) -> None:
        """Take the part that a script names, unless the user chose one."""
        if not self._part_is_fixed:
            self.part = find_part(name)

    def _launch(self, spec: LaunchSpec, body: Callable[[Core], None]) -> None:
        spec = replace(
            spec,
            checked=self.check != "off",
            timing_only=self.timing_only,
            loop_limit=self.loop_limit,
        )
        launch = Launch(spec)
        checker, cycle_model = Checker(launch), CycleModel(spec)
        readers: list[Reader] = [cycle_model]
        if spec.checked:
            readers.append(checker)
        if not spec.timing_only:
            readers.append(Values())
        report = LaunchReport(spec.kernel, spec.part.name, spec.blocks)
        try:
            launch.run(body, readers)
            checker.finish()
            report.completed = not (launch.stopped or launch.blocked)
            report.time_us = cycle_model.finish().time_us
        finally:
            report.findings = launch.findings.collected()
            report.instructions = sum(core.issued for core in launch.cores)
            self._record(report)
        if self.check == "error" and report.errors:
            raise KernelError(report)
        if report.findings:
            print(describe_findings(report), file=sys.stderr)

    def _record(self, report: LaunchReport) -> None:
        self.launches.append(report)
        if _ambient is not self:
            _ambient._observe(report)

    def _observe(self, report: LaunchReport) -> None:
        """Hear of a launch on a device that was entered while this one was the ambient one."""


class _Unattended(Device):
    """Runs the launches outside any `with` block. Nobody can read its reports."""

    def _record(self, report: LaunchReport) -> None:
        pass


_ambient: Device = _Unattended()


def set_ambient_device(device: Device | None) -> None:
    """Make `device` the one that every thread uses outside a `with` block."""
    global _ambient
    _ambient = device or _Unattended()


def current_device() -> Device:
    """The device on which a kernel launched now would run."""
    entered = _ENTERED.get()
    return entered[-1] if entered else _ambient
