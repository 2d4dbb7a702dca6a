"""The unit flag: a full bit for each 512 bytes of L0C, by which Mmad and Fixpipe take turns.

An instruction that flips bits raises a hidden flag, and the next one to need those bits waits
for it. That orders the two pipes for the checker, and the cycle model lets them overlap.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np

from ascendkit.hardware.cube import FRACTAL_BYTES
from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.declarations import Rule
from ascendkit.machine.core import Core
from ascendkit.machine.flags import PipeFlag
from ascendkit.machine.instruction import Kind, Operation
from ascendkit.machine.memory import Array, Region

KNOWN_MODE = Rule(
    "`unit_flag` must be 0 (off), 2 (wait for the bits) or 3 (wait for them, then flip them)",
    consequence="Other values are reserved",
)
TAKES_TURNS = Rule(
    "With the unit flag, `mmad` must find its part of L0C empty and `fixpipe` must find it full",
    consequence="The instruction waits for bits that nothing flips, and the core hangs",
    fix="give unit_flag 3 to the last mmad of a tile and to the last fixpipe of each part of it, "
    "and 2 to those before",
    code="deadlock",
)
UNIT_FLAG_RULES = (KNOWN_MODE, TAKES_TURNS)

KEEP_BITS, FLIP_BITS = 2, 3
_SET = Operation("unit_flag", Kind.SET)
_WAIT = Operation("unit_flag", Kind.WAIT)
_UNFLAGGED = nullcontext()
_PARTNER = {Pipe.M: Pipe.FIX, Pipe.FIX: Pipe.M}


class _Bits:
    def __init__(self) -> None:
        self.full = np.zeros(0, np.bool_)
        self.flipped_by = np.zeros(0, np.int64)
        """For each block, which flip of its pipe set its bit, counted from 1."""
        self.flips = dict.fromkeys(_PARTNER, 0)
        self.awaited = dict.fromkeys(_PARTNER, 0)

    def catch_up(self, core: Core, source: Pipe, flip: int) -> None:
        while self.awaited[source] < flip:
            self.awaited[source] += 1
            core.wait_flag(_PARTNER[source], _flag(source, self.awaited[source]), op=_WAIT)


def _flag(source: Pipe, flip: int) -> PipeFlag:
    # No more flips can be outstanding than L0C has blocks, so names can be used again.
    return PipeFlag(source, _PARTNER[source], flip % 1024, "unit flag")


def _bits(core: Core) -> _Bits:
    bits = core.state(_Bits)
    if not bits.full.size:
        blocks = core.architecture.memories[Space.L0C].size // FRACTAL_BYTES
        bits.full, bits.flipped_by = np.zeros(blocks, np.bool_), np.zeros(blocks, np.int64)

        def consume_the_rest() -> None:
            for source, flips in bits.flips.items():
                bits.catch_up(core, source, flips)

        core.at_exit.append(consume_the_rest)
    return bits


def _blocks(accumulators: Region) -> slice | Array:
    if (
        type(accumulators) is Region
        and accumulators.nbytes == accumulators.end - accumulators.start
    ):
        return slice(accumulators.start // FRACTAL_BYTES, -(-accumulators.end // FRACTAL_BYTES))
    starts, length = accumulators.runs()
    steps = np.append(np.arange(0, length, FRACTAL_BYTES), length - 1)
    return np.unique((starts[:, None] + steps) // FRACTAL_BYTES)


def in_turn(
    core: Core, pipe: Pipe, accumulators: Region, mode: int
) -> AbstractContextManager[None]:
    """Surrounds the issue of an Mmad or Fixpipe that touches `accumulators`."""
    if mode in (KEEP_BITS, FLIP_BITS):
        return _turn(core, pipe, _blocks(accumulators), mode)
    if mode:
        KNOWN_MODE.broken(core, f"unit_flag is {mode}")
    return _UNFLAGGED


@contextmanager
def _turn(core: Core, pipe: Pipe, blocks: slice | Array, mode: int) -> Iterator[None]:
    bits, fills = _bits(core), pipe is Pipe.M
    ready = bits.full[blocks] != fills
    if not ready.all():
        state = "still full" if fills else "not marked full by an earlier mmad"
        TAKES_TURNS.broken(core, f"{ready.size - ready.sum()} of {ready.size} blocks are {state}")
    bits.catch_up(core, _PARTNER[pipe], int(bits.flipped_by[blocks][ready].max(initial=0)))
    yield
    if mode == FLIP_BITS:
        bits.flips[pipe] += 1
        bits.full[blocks], bits.flipped_by[blocks] = fills, bits.flips[pipe]
        core.set_flag(pipe, _flag(pipe, bits.flips[pipe]), op=_SET)


def clear_bits(core: Core) -> None:
    """Mark all of L0C empty."""
    _bits(core).full[:] = False
