"""Computes values."""

from collections.abc import Iterable

import numpy as np

from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Region


def apply(instructions: Iterable[Instruction]) -> None:
    """Apply each instruction to the bytes of its memories."""
    for instruction in instructions:
        compute = instruction.op.compute
        if compute is None:
            continue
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
