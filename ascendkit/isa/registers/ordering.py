"""Finds the accesses to UB within one vector function that nothing keeps in order.

The engine runs loads and stores out of order. Two that share a byte stay in order only if a barrier
lies between them, if they name the same register, or if one needs the other's value.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.registers.enums import MemType
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Note, Site
from ascendkit.machine.memory import Buffer

BARRIER_BETWEEN = Rule(
    "Within a vector function, two accesses to the same bytes, one of them a store, need a "
    "`LocalMemBar` between them, unless they name the same register or one needs the other's value",
    consequence="The device may run them in either order",
    code="race",
)

STORES = (MemType.VEC_STORE, MemType.SCALAR_STORE)
_KINDS = (MemType.VEC_STORE, MemType.VEC_LOAD, MemType.SCALAR_STORE, MemType.SCALAR_LOAD)
_GROUPS = {MemType.VEC_ALL: _KINDS[:2], MemType.SCALAR_ALL: _KINDS[2:]}

Touches = tuple[tuple[int, int], ...]
"""Blocks of UB, each with a bit for every byte of it that is touched."""


def kinds_of(side: MemType) -> Sequence[MemType]:
    return _GROUPS.get(side, (side,))


@lru_cache(maxsize=1 << 13)
def touches_of(starts: tuple[int, ...], size: int) -> Touches:
    """The bytes of runs of `size`."""
    blocks: dict[int, int] = {}
    whole = (1 << BLOCK_BYTES) - 1
    for start in starts:
        block, skip = divmod(start, BLOCK_BYTES)
        bits = (1 << size) - 1 << skip
        while bits:
            blocks[block] = blocks.get(block, 0) | bits & whole
            bits >>= BLOCK_BYTES
            block += 1
    return tuple(blocks.items())


class Access(NamedTuple):
    """One load or store."""

    kind: MemType
    row: int
    """Its place in the function."""
    register: int
    api: Api
    site: Site
    buffer: Buffer


class Ordering:
    """The accesses of one call so far, and the barriers between them."""

    def __init__(self) -> None:
        self.parents: dict[int, Sequence[int]] = {}
        """For each row, the rows that it waits for."""
        self._fences: dict[tuple[MemType, MemType], int] = {}
        self._logs: tuple[dict[int, list[tuple[int, Access, int]]], ...] = ({}, {})
        """For loads and for stores, by block: the bytes, the access, and its level."""

    def barrier(self, row: int, earlier: MemType, later: MemType) -> None:
        for pair in product(kinds_of(earlier), kinds_of(later)):
            self._fences[pair] = row

    def add(
        self, core: Core, access: Access, touches: Touches, level: int
    ) -> tuple[int, Iterable[int]]:
        """Check `access`. Return a level above all that share its bytes, and the rows it awaits.

        Values follow the program's order even in a race, but the device would not wait.
        """
        stores = access.kind in STORES
        met: dict[int, tuple[Access, int]] = {}
        for log in self._logs[not stores :]:
            for block, bits in touches:
                for touched, earlier, below in log.get(block, ()):
                    if touched & bits:
                        level = max(level, below + 1)
                        met.setdefault(earlier.row, (earlier, block))
        awaited = []
        for earlier, block in met.values():
            if not self._ordered(earlier, access):
                _report(core, earlier, access, block)
            elif earlier.kind is not access.kind:  # Two stores follow each other through one unit.
                awaited.append(earlier.row)
        if met:
            self.parents[access.row] = (*self.parents.get(access.row, ()), *met)
        log = self._logs[stores]
        for block, bits in touches:
            kept, highest = [], level
            for entry in log.get(block, ()):
                if entry[0] & ~bits:
                    kept.append(entry)
                else:
                    highest = max(highest, entry[2])
            kept.append((bits, access, highest))
            log[block] = kept
        return level, awaited

    def _ordered(self, earlier: Access, later: Access) -> bool:
        # What a scalar that was loaded goes into cannot be seen, so it may be all that follows.
        if earlier.register == later.register or earlier.kind is MemType.SCALAR_LOAD:
            return True
        if self._fences.get((earlier.kind, later.kind), -1) > earlier.row:
            return True
        seen, pending = set(), [later.row]
        while pending:
            for parent in self.parents.get(pending.pop(), ()):
                if parent == earlier.row:
                    return True
                if parent > earlier.row and parent not in seen:
                    seen.add(parent)
                    pending.append(parent)
        return False


def _report(core: Core, earlier: Access, later: Access, block: int) -> None:
    def verb(access: Access) -> str:
        return "writes" if access.kind in STORES else "reads"

    name, buffer = core.front_end.name, later.buffer
    again = "in an earlier run of this line" if earlier.site == later.site else "here"
    core.site = later.site
    core.report(
        "race",
        f"{name(later.api.name)} {verb(later)} the block at byte "
        f"{block * BLOCK_BYTES - buffer.start} of {buffer.name}, which "
        f"{name(earlier.api.name)} {verb(earlier)}. "
        + f"{BARRIER_BETWEEN.statement}.".replace("`", ""),
        fix=f"put Reg::LocalMemBar<Reg::MemType::{earlier.kind.name}, "
        f"Reg::MemType::{later.kind.name}>() between the two",
        notes=(Note(earlier.site, f"{name(earlier.api.name)} {verb(earlier)} it {again}"),),
        topic=BARRIER_BETWEEN,
    )
