"""A group of eight columns of an LU panel, held column by column in one Vector core's UB.

A row that has been chosen as a pivot is final. It moves to a small row-major tensor, and its
place in the columns is dead from then on. Vector instructions can therefore start on the block
boundary above the diagonal, and no NaN that they leave there reaches a result.
"""

from typing import Any

from ascendkit import asc
from ascendkit.blocks.handoffs import (
    compute_after_load,
    compute_after_store,
    load_after_compute,
    store_after_compute,
)
from ascendkit.blocks.integers import smaller
from ascendkit.blocks.rows import (
    BLOCK,
    FLOAT_BYTES,
    load_rows,
    store_rows,
    transpose_strip,
)
from ascendkit.tiling.solvers import PANEL_GROUP, RESIDENT_ROWS, SOLVER_BLOCK

HEADER = BLOCK
"""A message is this many elements, the first of which names the pivot, and then multipliers."""
ZERO_PIVOT = -1
"""Stands in a header for a column with nothing but zeros."""

# An odd number of 32-byte blocks, so that the columns start in different banks.
PITCH = RESIDENT_ROWS + BLOCK
_MESSAGES_AT = PANEL_GROUP * PITCH * FLOAT_BYTES
_FINAL_ROWS_AT = _MESSAGES_AT + 2 * PITCH * FLOAT_BYTES
_SEARCH_AT = _FINAL_ROWS_AT + SOLVER_BLOCK * PANEL_GROUP * FLOAT_BYTES
_SEARCH_ELEMENTS = 256
HEADER_AT = _SEARCH_AT + _SEARCH_ELEMENTS * FLOAT_BYTES
"""The byte of UB where a header can be read without its multipliers."""
SWAP_AT = HEADER_AT + HEADER * FLOAT_BYTES
"""The first byte of the room for a swap."""

_STAGED_ROWS = 2 * RESIDENT_ROWS // PANEL_GROUP
_SMALLEST_NORMAL = 2.0**-126
_BOOST = 2.0**64


@asc.jit
def group_columns() -> asc.LocalTensor:
    """The columns, a `PITCH` apart."""
    return asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, PANEL_GROUP * PITCH)


@asc.jit
def final_rows() -> asc.LocalTensor:
    """The group's part of the pivot rows so far."""
    size = SOLVER_BLOCK * PANEL_GROUP
    return asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, _FINAL_ROWS_AT, size)


@asc.jit
def message_buffer(slot: int) -> tuple[asc.LocalTensor, asc.LocalTensor, asc.LocalTensor]:
    """One of two message buffers: the whole, its header and its multipliers."""
    address = _MESSAGES_AT + slot * (PITCH * FLOAT_BYTES)
    body = address + HEADER * FLOAT_BYTES
    return (
        asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, address, PITCH),
        asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, address, HEADER),
        asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, body, RESIDENT_ROWS),
    )


@asc.jit
def load_group(a: asc.GlobalTensor, pitch: int, rows: int, count: int) -> None:
    """Load `rows` rows of `count` columns. They pass through the message buffers."""
    columns = group_columns()
    staged = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, _MESSAGES_AT, 2 * PITCH)
    for row in range(0, rows, _STAGED_ROWS):
        height = smaller(rows - row, _STAGED_ROWS)
        load_rows(staged, PANEL_GROUP, a[row * pitch :], pitch, height, count)
        compute_after_load()
        transpose_strip(columns[row:], PITCH, BLOCK, staged, BLOCK, BLOCK * BLOCK, height)
        load_after_compute()


@asc.jit
def store_group(a: asc.GlobalTensor, pitch: int, rows: int, count: int, dead: int) -> None:
    """Store what `load_group` loaded, except for the first `dead` rows."""
    columns = group_columns()
    staged = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, _MESSAGES_AT, 2 * PITCH)
    for row in range(dead - dead % BLOCK, rows, _STAGED_ROWS):
        height = smaller(rows - row, _STAGED_ROWS)
        skip = dead - smaller(row, dead)
        if height > skip:
            compute_after_store()
            transpose_strip(staged, BLOCK, BLOCK * BLOCK, columns[row:], PITCH, BLOCK, height)
            store_after_compute()
            live = staged[skip * PANEL_GROUP :]
            store_rows(a[(row + skip) * pitch :], pitch, live, PANEL_GROUP, height - skip, count)


@asc.jit
def find_largest(column: asc.LocalTensor, length: int, dead: int) -> tuple[Any, Any]:
    """The largest magnitude after the first `dead` entries, and the first place that has it."""
    _, _, magnitudes = message_buffer(1)
    found = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, _SEARCH_AT, _SEARCH_ELEMENTS)
    asc.abs(magnitudes, column, length)
    if dead > 0:
        asc.duplicate(magnitudes, -1.0, dead)
    asc.reduce_max(found, magnitudes, found[BLOCK:], length, True)
    place = found.reinterpret_cast(asc.int32).get_value(1)
    # The hardware does not say which index comes back when there is a NaN.
    return found.get_value(0), place if place >= dead and place < length else dead


@asc.jit
def divide_by_pivot(dst: asc.LocalTensor, src: asc.LocalTensor, pivot: float, length: int) -> None:
    """Turn a column into multipliers. As in LAPACK, a zero pivot leaves it as it is."""
    divisor = asc.number(1.0, asc.float32) if pivot == 0.0 else pivot
    if divisor < _SMALLEST_NORMAL and divisor > -_SMALLEST_NORMAL:
        # Its reciprocal would overflow, and div flushes such a number to zero on 3510.
        asc.muls(dst, src, _BOOST, length)
        asc.muls(dst, dst, 1.0 / (divisor * _BOOST), length)
    else:
        asc.muls(dst, src, 1.0 / divisor, length)


@asc.jit
def eliminate(
    columns: asc.LocalTensor,
    multipliers: asc.LocalTensor,
    length: int,
    step: int,
    first: int,
    count: int,
) -> None:
    """Subtract multiples of the pivot row of `step` in the columns from `first` to `count`."""
    pivot_row = final_rows()[step * PANEL_GROUP :]
    for column in range(first, count):
        asc.axpy(columns[column * PITCH :], multipliers, 0.0 - pivot_row.get_value(column), length)
