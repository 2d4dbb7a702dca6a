"""The flags that the compiler adds to a kernel.

Like the compiler, this sees dependencies between whole buffers, not between byte ranges.
"""

from collections.abc import Iterable
from itertools import product

from ascendkit.hardware.units import BLOCK_BYTES, PIPES_OF, CoreKind, Pipe
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Buffer, Memory


def covered_pairs(kind: CoreKind, auto_sync: bool, insert_sync: bool) -> list[tuple[Pipe, Pipe]]:
    """The (source, target) pipes that need no flag from the kernel's author."""
    pairs = product(PIPES_OF[kind], PIPES_OF[kind])
    if insert_sync:
        return [pair for pair in pairs if pair != (Pipe.S, Pipe.S)]
    if auto_sync and kind is CoreKind.AIV:
        return [pair for pair in pairs if pair.count(Pipe.S) == 1]
    return []


class _Touched:
    """What one pipe has used, and written, since it last signalled another."""

    __slots__ = ("source", "used", "written")

    def __init__(self, source: Pipe) -> None:
        self.source = source
        self.used = self.written = 0


class _Masks(dict[Buffer, int]):
    """Buffers as sets of bits: one for each block on the core, and one for each stretch of GM."""

    def __init__(self) -> None:
        self._first_bits: dict[Memory, int] = {}
        self._bits = 0

    def __missing__(self, buffer: Buffer) -> int:
        memory = buffer.memory
        unit = BLOCK_BYTES if memory.owner is not None else max(memory.data.size, 1)
        if memory not in self._first_bits:
            self._first_bits[memory] = self._bits
            self._bits += -(-memory.data.size // unit)
        blocks = (1 << -(-buffer.end // unit)) - (1 << buffer.start // unit)
        mask = self[buffer] = blocks << self._first_bits[memory]
        return mask


class AutoSync:
    """Tells which pipes an instruction must wait for, on one core."""

    def __init__(self, pairs: Iterable[tuple[Pipe, Pipe]]) -> None:
        self._masks = _Masks()
        self._outgoing: list[list[_Touched]] = [[] for _ in Pipe]
        self._incoming: list[list[_Touched]] = [[] for _ in Pipe]
        for source, target in pairs:
            touched = _Touched(source)
            self._outgoing[source].append(touched)
            self._incoming[target].append(touched)

    def sources_for(self, instruction: Instruction) -> list[Pipe]:
        masks = self._masks
        written = 0
        for region in instruction.writes:
            written |= masks[region.buffer]
        used = written
        for region in instruction.reads:
            used |= masks[region.buffer]
        sources = []
        for touched in self._incoming[instruction.pipe]:
            if touched.used and (touched.used & written or touched.written & used):
                sources.append(touched.source)
                touched.used = touched.written = 0
        for touched in self._outgoing[instruction.pipe]:
            touched.used |= used
            touched.written |= written
        return sources
