"""The reader that computes values."""

from collections.abc import Callable

import numpy as np

from ascendkit.machine.instruction import Instruction, Kind
from ascendkit.machine.memory import Region

_BURST = 200
_SCALAR = Kind.SCALAR


class Values:
    """Applies each instruction to the bytes of its memories.

    They are applied in bursts, since each tile of data would otherwise push the interpreter out
    of the host's cache. Whoever reads a memory directly calls `Core.settle` first.
    """

    def __init__(self) -> None:
        self._waiting: list[tuple[Instruction, Callable[..., object]]] = []

    def read(self, instruction: Instruction) -> None:
        op = instruction.op
        if op.compute is not None:
            self._waiting.append((instruction, op.compute))
            if op.kind is _SCALAR or len(self._waiting) == _BURST:
                self.catch_up()

    def catch_up(self) -> None:
        waiting, self._waiting = self._waiting, []
        for instruction, compute in waiting:
            _apply(instruction, compute)


def _apply(instruction: Instruction, compute: Callable[..., object]) -> None:
    writes = instruction.writes
    arrays = []
    copied = False
    for region in writes + instruction.reads:
        array = region.view
        if array is None:
            array = region.open(region.memory.data)
            if type(region) is not Region:
                copied = True
            elif region.memory.owner is not None:
                region.view = array
        arrays.append(array)
    if instruction.atomic is None:
        compute(*arrays, *instruction.args)
    else:
        held = arrays[: len(writes)]
        results = [np.empty_like(array) for array in held]
        compute(*results, *arrays[len(writes) :], *instruction.args)
        for array, result in zip(held, results, strict=True):
            instruction.atomic(array, result, out=array)
    if copied:
        for region, array in zip(writes, arrays, strict=False):
            region.close(region.memory.data, array)
