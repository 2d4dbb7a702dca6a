"""A panel's pivots: the clerk's ledger, and the row moves that apply them to a whole matrix.

Swaps depend on each other, so the clerk turns them into moves that do not. Row i of the panel's
top square comes from row `source[i]`. If that lies below the square, row `refill[i]` of the
square takes its place.
"""

from typing import Any

from ascendkit import asc
from ascendkit.blocks.handoffs import load_after_store, store_after_load
from ascendkit.blocks.integers import larger, smaller
from ascendkit.blocks.panel_group import ZERO_PIVOT
from ascendkit.blocks.rows import BLOCK, FLOAT_BYTES, load_run, store_run
from ascendkit.tiling.solvers import SOLVER_BLOCK

# The ledger holds the sources, the refills, the pivots and `info`.
_REFILLS = SOLVER_BLOCK
_PIVOTS = 2 * SOLVER_BLOCK
_INFO = 3 * SOLVER_BLOCK
_LEDGER = _INFO + BLOCK
_MATCHES_AT = _LEDGER * FLOAT_BYTES
_ROWS_AT = 1024
_RUN = 8192
_NO_ROW = -1


@asc.jit
def ledger_tensor() -> asc.LocalTensor:
    return asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, _LEDGER)


@asc.jit
def load_integers(dst: asc.LocalTensor, src: asc.GlobalTensor, count: int) -> None:
    shape = asc.DataCopyExtParams(1, count * asc.int32.sizeof(), 0, 0, 0)
    asc.data_copy_pad(dst, src, shape, asc.DataCopyPadExtParams(asc.int32, False, 0, 0, 0))


@asc.jit
def store_integers(dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, count * asc.int32.sizeof(), 0, 0, 0))


@asc.jit
def open_ledger(info: asc.GlobalTensor, offset: int, width: int) -> None:
    """Start with every row in its place, and with the `info` of the panels so far."""
    ledger = ledger_tensor()
    if offset > 0:
        load_integers(ledger[_INFO:], info, 1)
    else:
        ledger.set_value(_INFO, 0)
    for row in range(SOLVER_BLOCK):
        ledger.set_value(row, row if row < width else _NO_ROW)
        ledger.set_value(_REFILLS + row, _NO_ROW)


@asc.jit
def record_pivot(step: int, named: int, offset: int, width: int) -> None:
    """Enter the swap of row `step` with the row that a message's header named."""
    ledger = ledger_tensor()
    if named == ZERO_PIVOT:
        if ledger.get_value(_INFO) == 0:
            ledger.set_value(_INFO, offset + step + 1)
        ledger.set_value(_PIVOTS + step, offset + step)
    else:
        ledger.set_value(_PIVOTS + step, offset + named)
        # The entry that says which row is now at the pivot's place.
        entry = named + 0
        if named >= width:
            entry = refill_entry(step, named)
        displaced = ledger.get_value(step)
        occupant = ledger.get_value(entry)
        ledger.set_value(entry, displaced)
        ledger.set_value(step, named if occupant == _NO_ROW else occupant)


@asc.jit
def refill_entry(step: int, row: int) -> Any:
    """The refill of the move that already reads `row`, or else the unused one of `step`."""
    matches = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, _MATCHES_AT, 32)
    asc.compare_scalar(matches, ledger_tensor(), row, asc.CMPMODE.EQ, SOLVER_BLOCK)
    bits = matches.reinterpret_cast(asc.uint64).get_value(0)
    move = asc.scalar_get_sff_value(bits, 1).cast(asc.int32)
    return _REFILLS + (step if move < 0 else move)


@asc.jit
def close_ledger(
    pivots: asc.GlobalTensor, info: asc.GlobalTensor, moves: asc.GlobalTensor, width: int
) -> None:
    """Write the pivots, `info` and the moves to GM."""
    ledger = ledger_tensor()
    store_integers(moves, ledger, _PIVOTS)
    store_integers(pivots, ledger[_PIVOTS:], width)
    store_integers(info, ledger[_INFO:], 1)


@asc.jit
def swap_rows(
    top: asc.GlobalTensor,
    a: asc.GlobalTensor,
    columns: int,
    offset: int,
    width: int,
    moves: asc.GlobalTensor,
    cores: int,
) -> None:
    """Apply a panel's pivots to the rows at `a`, sharing the moves among `cores` Vector cores.

    The panel is the `width` columns from `offset`, and stays as it is. The pivot rows go to
    `top` and not back to `a`, where other cores may still be reading the rows that they replace.
    """
    move_rows(top, a, columns, offset, width, moves, asc.get_block_idx(), cores)


@asc.jit
def move_rows(
    top: asc.GlobalTensor,
    a: asc.GlobalTensor,
    columns: int,
    offset: int,
    width: int,
    moves: asc.GlobalTensor,
    core: int,
    cores: int,
) -> None:
    """The part of `swap_rows` that falls to `core` out of `cores`."""
    ledger = ledger_tensor()
    chosen = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, _ROWS_AT, 2 * _RUN)
    displaced = chosen[_RUN:]
    if core < width:
        load_integers(ledger, moves, _PIVOTS)
    # Short rows are moved several at a time, which waits for GM only once.
    room = smaller(asc.ceildiv(columns, BLOCK) * BLOCK, _RUN)
    stride = _RUN // room * cores
    for batch in range(core, width, stride):
        for first in range(0, columns, _RUN):
            count = smaller(columns - first, _RUN)
            left = smaller(larger(offset - first, 0), count)
            right = larger(offset + width - first, 0)
            for move in range(batch, smaller(batch + stride, width), cores):
                place = (move - batch) // cores * room
                source, refill = ledger.get_value(move), ledger.get_value(_REFILLS + move)
                _load_around(chosen[place:], a[source * columns + first :], left, right, count)
                if refill != _NO_ROW:
                    row = a[refill * columns + first :]
                    _load_around(displaced[place:], row, left, right, count)
            store_after_load()
            for move in range(batch, smaller(batch + stride, width), cores):
                place = (move - batch) // cores * room
                _store_around(top[move * columns + first :], chosen[place:], left, right, count)
                if ledger.get_value(_REFILLS + move) != _NO_ROW:
                    row = a[ledger.get_value(move) * columns + first :]
                    _store_around(row, displaced[place:], left, right, count)
            load_after_store()


@asc.jit
def _load_around(
    dst: asc.LocalTensor, src: asc.GlobalTensor, left: int, right: int, count: int
) -> None:
    """Load `count` elements but those from `left` to `right`, which may still be being written."""
    if left > 0:
        load_run(dst, src, left)
    if right < count:
        load_run(dst[left:], src[right:], count - right)


@asc.jit
def _store_around(
    dst: asc.GlobalTensor, src: asc.LocalTensor, left: int, right: int, count: int
) -> None:
    if left > 0:
        store_run(dst, src, left)
    if right < count:
        store_run(dst[right:], src[left:], count - right)
