"""The cycle model over the instruction stream."""

from typing import NamedTuple

from ascendkit.machine.instruction import Instruction
from ascendkit.machine.launch import LaunchSpec


class Timing(NamedTuple):
    time_us: float


class CycleModel:
    def __init__(self, spec: LaunchSpec) -> None:
        self._spec = spec
        self._issued = [0] * len(spec.core_ids())

    def read(self, instruction: Instruction) -> None:
        self._issued[instruction.core.slot] += 1

    def finish(self) -> Timing:
        return Timing(max(self._issued) / self._spec.part.clock_mhz)
