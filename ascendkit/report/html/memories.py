"""Where a launch's buffers lie in each on-core memory, and its operands in the UB's banks."""

from collections.abc import Iterator
from typing import NamedTuple

from ascendkit.hardware.banks import Banks
from ascendkit.hardware.parts import Part
from ascendkit.hardware.speeds import speeds_of
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.report.footprints import Extent
from ascendkit.report.recording import Conflict, Recording

_MOST_BUFFERS_SHOWN = 256


class MemoryMap(NamedTuple):
    space: str
    size: int
    usable: int
    used: int
    buffers: int
    extents: list[Extent]


class Cell(NamedTuple):
    """What one repeat of one operand asks of one bank group."""

    blocks: int
    banks: list[int]
    crowded: bool


class BankRow(NamedTuple):
    role: str
    buffer: str
    start: int
    cells: list[Cell]


def memory_maps(recording: Recording) -> Iterator[MemoryMap]:
    for space, extents in sorted(recording.footprints.buffers.items()):
        memory = recording.part.architecture.memories[space]
        used = reached = 0
        for start, end, _ in sorted(extents):
            used += max(0, end - max(start, reached))
            reached = max(reached, end)
        largest = sorted(extents, key=lambda extent: (extent.start - extent.end, extent))
        shown = sorted(largest[:_MOST_BUFFERS_SHOWN], key=lambda e: (e.start, -e.end, e.name))
        yield MemoryMap(space.name, memory.size, memory.usable, used, len(extents), shown)


def bank_table(part: Part, conflict: Conflict) -> list[BankRow]:
    banks = speeds_of(part).banks
    blocks = [[start // BLOCK_BYTES for start in operand.blocks] for operand in conflict.operands]
    written: set[int] = set()
    read: set[int] = set()
    for operand, own in zip(conflict.operands, blocks, strict=True):
        (written if operand.role == "dst" else read).update(own)
    rows = []
    for operand, own in zip(conflict.operands, blocks, strict=True):
        cells = []
        for group in range(banks.groups):
            here, writes, reads = (_banks_in(banks, group, side) for side in (own, written, read))
            if conflict.kind == "read/write":
                crowded = bool(set(here) & set(writes) & set(reads))
            elif conflict.kind == "write/write":
                crowded = operand.role == "dst" and len(writes) > 1
            else:
                at_once = min(banks.reads_per_group, len(set(reads)))
                crowded = operand.role != "dst" and len(reads) > at_once
            cells.append(Cell(len(here), sorted(set(here)), crowded))
        rows.append(BankRow(operand.role, operand.buffer, min(operand.blocks, default=0), cells))
    return rows


def _banks_in(banks: Banks, group: int, blocks: list[int] | set[int]) -> list[int]:
    """The bank of each of the blocks that lie in `group`."""
    places = (banks.locate(block * BLOCK_BYTES) for block in blocks)
    return [bank for its_group, bank in places if its_group == group]
