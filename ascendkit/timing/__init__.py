"""The cycle model over the instruction stream."""

from ascendkit.machine.instruction import Instruction
from ascendkit.machine.launch import LaunchSpec
from ascendkit.timing.result import MemoryTotals, Timing


class CycleModel:
    def __init__(self, spec: LaunchSpec, profile: bool = False) -> None:
        self._spec = spec
        self._issued = [0] * len(spec.core_ids())

    def read(self, instruction: Instruction) -> None:
        self._issued[instruction.core.slot] += 1

    def finish(self) -> Timing:
        return Timing(max(self._issued), self._spec.part.clock_mhz, (), MemoryTotals())
