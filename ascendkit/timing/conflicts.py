"""What a vector instruction loses to bank conflicts in the Unified Buffer."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ascendkit.hardware.banks import Banks

PERIOD = 16
"""Whatever the strides, the groups that a repeat uses come round again after this many."""


class Operand(NamedTuple):
    """The blocks that one operand covers, repeat by repeat."""

    first: int
    blocks: int
    block_stride: int
    repeat_stride: int

    def at(self, repeat: int) -> set[int]:
        start = self.first + repeat * self.repeat_stride
        return {start + block * self.block_stride for block in range(self.blocks)}


class BankUse(NamedTuple):
    """Cycles for the mean repeat of an instruction."""

    least: float = 1.0
    """With the operands in the best of places."""
    reading: float = 1.0
    writing: float = 1.0
    colliding: float = 0.0
    """The share of repeats whose write meets a read in the same bank."""


@lru_cache(maxsize=1 << 14)
def bank_use(
    banks: Banks, writes: tuple[Operand, ...], reads: tuple[Operand, ...], repeats: int
) -> BankUse:
    """Follow the first `repeats` repeats through the banks. Reads of one block merge."""

    def bank(block: int) -> int:
        return block & banks.block_mask

    def group(block: int) -> int:
        return block % banks.groups

    read = [[block for source in reads for block in source.at(r)] for r in range(repeats + 1)]
    reading = writing = 0.0
    collisions = [0] * (1 + banks.writes_slip)
    for repeat in range(repeats):
        written = [block for target in writes for block in target.at(repeat)]
        in_group = _most(map(group, read[repeat])) / banks.reads_per_group
        reading += max(1, in_group, _most(map(bank, read[repeat])))
        writing += max(1, _most(map(group, written)))
        # Where a write may slip by a repeat, only what collides either way is a conflict.
        for slip in range(len(collisions)):
            if repeat + slip < repeats:
                busy = set(map(bank, read[repeat + slip]))
                collisions[slip] += not busy.isdisjoint(map(bank, written))
    read_blocks = sum(len(source.at(0)) for source in reads)
    all_blocks = read_blocks + sum(len(target.at(0)) for target in writes)
    least = max(read_blocks / banks.reads_per_group, all_blocks / banks.accesses_per_group)
    return BankUse(
        max(1.0, least / banks.groups),
        reading / repeats,
        writing / repeats,
        min(collisions) / repeats,
    )


def _most(places: Iterable[int]) -> int:
    return max(Counter(places).values(), default=0)
