"""The flags that the compiler adds to a kernel.

Like the compiler, this sees dependencies between whole buffers, not between byte ranges.
"""

from itertools import product

from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, PIPES_OF, CoreKind, Pipe
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Buffer, Memory

Pairs = dict[tuple[Pipe, Pipe], bool]
"""(source, target) pipes, each with whether all buffers are covered or only those of queues."""


def covered_pairs(kind: CoreKind, auto_sync: bool, insert_sync: bool) -> Pairs:
    """The pipes that need no flag from the kernel's author."""
    covered: Pairs = {}
    for pair in product(PIPES_OF[kind], PIPES_OF[kind]):
        if auto_sync and kind is CoreKind.AIV and pair.count(Pipe.S) == 1:
            covered[pair] = True
        elif insert_sync and pair != (Pipe.S, Pipe.S):
            covered[pair] = {*pair} <= {Pipe.S, Pipe.V}
    return covered


class _Touched:
    """What one pipe has used, and written, since it last signalled another."""

    __slots__ = ("masks", "read_buffers", "source", "used", "written", "written_buffers")

    def __init__(self, source: Pipe, masks: "_Masks") -> None:
        self.source = source
        self.masks = masks
        self.clear()

    def clear(self) -> None:
        self.used = self.written = 0
        # Already in the masks, which are thousands of bits long and so slow to add to.
        self.read_buffers: set[Buffer] = set()
        self.written_buffers: set[Buffer] = set()


class _Masks(dict[Buffer, int]):
    """Buffers as sets of bits: one for each block on the core, and one for each stretch of GM."""

    def __init__(self, every_buffer: bool) -> None:
        self._every_buffer = every_buffer
        self._first_bits: dict[Memory, int] = {}
        self._bits = 0

    def __missing__(self, buffer: Buffer) -> int:
        if not (self._every_buffer or buffer.queued):
            return 0
        memory = buffer.memory
        unit = BLOCK_BYTES if memory.owner is not None else max(memory.data.size, 1)
        if memory not in self._first_bits:
            self._first_bits[memory] = self._bits
            self._bits += ceil_div(memory.data.size, unit)
        blocks = (1 << ceil_div(buffer.end, unit)) - (1 << buffer.start // unit)
        mask = self[buffer] = blocks << self._first_bits[memory]
        return mask


class AutoSync:
    """Tells which pipes an instruction must wait for, on one core."""

    def __init__(self, pairs: Pairs) -> None:
        masks = {every_buffer: _Masks(every_buffer) for every_buffer in (False, True)}
        self._outgoing: list[list[_Touched]] = [[] for _ in Pipe]
        self._incoming: list[list[_Touched]] = [[] for _ in Pipe]
        for (source, target), every_buffer in pairs.items():
            touched = _Touched(source, masks[every_buffer])
            self._outgoing[source].append(touched)
            self._incoming[target].append(touched)

    def sources_for(self, instruction: Instruction) -> list[Pipe]:
        sources = []
        for touched in self._incoming[instruction.pipe]:
            if touched.used and self._depends(instruction, touched):
                sources.append(touched.source)
                touched.clear()
        for touched in self._outgoing[instruction.pipe]:
            for region in instruction.writes:
                if (buffer := region.buffer) not in touched.written_buffers:
                    touched.written_buffers.add(buffer)
                    touched.used |= touched.masks[buffer]
                    touched.written |= touched.masks[buffer]
            for region in instruction.reads:
                if (buffer := region.buffer) not in touched.read_buffers:
                    touched.read_buffers.add(buffer)
                    touched.used |= touched.masks[buffer]
        return sources

    def _depends(self, instruction: Instruction, touched: _Touched) -> bool:
        for region in instruction.writes:
            if touched.used & touched.masks[region.buffer]:
                return True
        if touched.written:
            for region in instruction.reads:
                if touched.written & touched.masks[region.buffer]:
                    return True
        return False
