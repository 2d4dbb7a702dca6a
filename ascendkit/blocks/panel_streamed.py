"""The steps of a panel too tall for UB.

Each group lives column by column in a spill area in GM, where its columns are `spacing` apart,
and every step streams it through UB.
"""

from ascendkit import asc
from ascendkit.blocks.handoffs import (
    compute_after_load,
    load_after_compute,
    load_after_store,
    store_after_compute,
    store_after_load,
)
from ascendkit.blocks.integers import smaller
from ascendkit.blocks.panel_group import (
    HEADER,
    PITCH,
    ZERO_PIVOT,
    divide_by_pivot,
    eliminate,
    final_rows,
    find_largest,
    group_columns,
    load_group,
    message_buffer,
    store_group,
)
from ascendkit.blocks.rows import BLOCK, load_rows, load_run, store_rows, store_run
from ascendkit.tiling.solvers import PANEL_GROUP, RESIDENT_ROWS


@asc.jit
def load_chunk(spill: asc.GlobalTensor, spacing: int, length: int) -> None:
    load_rows(group_columns(), PITCH, spill, spacing, PANEL_GROUP, length)
    compute_after_load()


@asc.jit
def store_chunk(spill: asc.GlobalTensor, spacing: int, length: int) -> None:
    store_after_compute()
    store_rows(spill, spacing, group_columns(), PITCH, PANEL_GROUP, length)
    load_after_store()


@asc.jit
def spill_group(
    spill: asc.GlobalTensor, spacing: int, a: asc.GlobalTensor, pitch: int, rows: int, count: int
) -> None:
    """Copy the group from the matrix to its spill area."""
    for row in range(0, rows, RESIDENT_ROWS):
        length = smaller(rows - row, RESIDENT_ROWS)
        load_group(a[row * pitch :], pitch, length, count)
        store_chunk(spill[row:], spacing, length)


@asc.jit
def restore_group(
    a: asc.GlobalTensor,
    pitch: int,
    spill: asc.GlobalTensor,
    spacing: int,
    rows: int,
    count: int,
    dead: int,
) -> None:
    """Copy the group back to the matrix, except for the first `dead` rows."""
    for row in range(dead, rows, RESIDENT_ROWS):
        length = smaller(rows - row, RESIDENT_ROWS)
        load_chunk(spill[row:], spacing, length)
        store_group(a[row * pitch :], pitch, length, count, 0)
        load_after_compute()


@asc.jit
def swap_streamed(spill: asc.GlobalTensor, spacing: int, step: int, pivot: int) -> None:
    """Make row `pivot` the final row of `step`, and put row `step` in its place."""
    _, _, chosen = message_buffer(0)
    displaced = chosen[PANEL_GROUP * BLOCK :]
    load_rows(chosen, BLOCK, spill[pivot:], spacing, PANEL_GROUP, 1)
    load_rows(displaced, BLOCK, spill[step:], spacing, PANEL_GROUP, 1)
    store_after_load()
    store_rows(spill[pivot:], spacing, displaced, BLOCK, PANEL_GROUP, 1)
    load_after_store()
    for column in range(PANEL_GROUP):
        final_rows().set_value(step * PANEL_GROUP + column, chosen.get_value(column * BLOCK))


@asc.jit
def factor_streamed(
    spill: asc.GlobalTensor,
    spacing: int,
    outbox: asc.GlobalTensor,
    rows: int,
    step: int,
    count: int,
) -> None:
    """Choose the pivot of this core's column `step`, publish its message and eliminate with it."""
    column = step % PANEL_GROUP
    entries = group_columns()[column * PITCH :]
    largest = asc.number(-1.0, asc.float32)
    pivot = step + 0
    for row in range(step, rows, RESIDENT_ROWS):
        length = smaller(rows - row, RESIDENT_ROWS)
        load_run(entries, spill[column * spacing + row :], length)
        compute_after_load()
        magnitude, place = find_largest(entries, length, 0)
        if magnitude > largest:
            largest = magnitude + 0.0
            pivot = row + place
    swap_streamed(spill, spacing, step, pivot)

    message, header, multipliers = message_buffer(0)
    header.set_value(0, ZERO_PIVOT if largest == 0.0 else pivot)
    store_run(outbox, message, 1)
    divisor = final_rows().get_value(step * PANEL_GROUP + column)
    for row in range(step + 1, rows, RESIDENT_ROWS):
        length = smaller(rows - row, RESIDENT_ROWS)
        load_chunk(spill[row:], spacing, length)
        divide_by_pivot(multipliers, entries, divisor, length)
        store_after_compute()
        store_run(outbox[HEADER + row :], multipliers, length)
        eliminate(group_columns(), multipliers, length, step, column + 1, count)
        asc.muls(entries, multipliers, 1.0, length)
        store_chunk(spill[row:], spacing, length)


@asc.jit
def eliminate_streamed(
    spill: asc.GlobalTensor, spacing: int, inbox: asc.GlobalTensor, rows: int, step: int, count: int
) -> None:
    """Eliminate in this core's columns with the multipliers of an earlier column."""
    _, _, multipliers = message_buffer(0)
    for row in range(step + 1, rows, RESIDENT_ROWS):
        length = smaller(rows - row, RESIDENT_ROWS)
        load_run(multipliers, inbox[HEADER + row :], length)
        load_chunk(spill[row:], spacing, length)
        eliminate(group_columns(), multipliers, length, step, 0, count)
        store_chunk(spill[row:], spacing, length)
