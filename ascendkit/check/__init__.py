"""Hazards over the instruction stream."""

from ascendkit.machine.findings import Finding
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.launch import Launch


class Checker:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch

    def read(self, instruction: Instruction) -> None:
        pass

    def finish(self) -> None:
        if self._launch.stopped:
            return
        for slot in sorted(self._launch.blocked):
            core = self._launch.cores[slot]
            for pipe, queue in core.backlog.items():
                message = f"{pipe.name} waits for {queue[0].flag}, which is never set"
                finding = Finding("deadlock", message, queue[0].site)
                self._launch.findings.add(finding, core.id.name)
