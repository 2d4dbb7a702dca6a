"""The flags that the compiler adds to a kernel.

Like the compiler, this sees dependencies between whole buffers, not between byte ranges.
"""

from collections.abc import Iterable
from itertools import product

from ascendkit.hardware.units import PIPES_OF, CoreKind, Pipe
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Buffer

_Touched = dict[Buffer, bool]
"""Buffers that one pipe used since it last signalled another, and whether it wrote them."""


def covered_pairs(kind: CoreKind, auto_sync: bool, insert_sync: bool) -> list[tuple[Pipe, Pipe]]:
    """The (source, target) pipes that need no flag from the kernel's author."""
    pairs = product(PIPES_OF[kind], repeat=2)
    if insert_sync:
        return [pair for pair in pairs if pair != (Pipe.S, Pipe.S)]
    if auto_sync and kind is CoreKind.AIV:
        return [pair for pair in pairs if pair.count(Pipe.S) == 1]
    return []


class AutoSync:
    """Tells which pipes an instruction must wait for, on one core."""

    def __init__(self, pairs: Iterable[tuple[Pipe, Pipe]]) -> None:
        self._outgoing: list[list[_Touched]] = [[] for _ in Pipe]
        self._incoming: list[list[tuple[Pipe, _Touched]]] = [[] for _ in Pipe]
        for source, target in pairs:
            touched: _Touched = {}
            self._outgoing[source].append(touched)
            self._incoming[target].append((source, touched))

    def sources_for(self, instruction: Instruction) -> list[Pipe]:
        sources = []
        for source, touched in self._incoming[instruction.pipe]:
            if touched and _depends(instruction, touched):
                sources.append(source)
                touched.clear()
        for touched in self._outgoing[instruction.pipe]:
            for region in instruction.reads:
                touched.setdefault(region.buffer, False)
            for region in instruction.writes:
                touched[region.buffer] = True
        return sources


def _depends(instruction: Instruction, touched: _Touched) -> bool:
    for buffer, written in touched.items():
        for region in instruction.writes + instruction.reads if written else instruction.writes:
            if buffer.overlaps(region.buffer):
                return True
    return False
