"""The steps of a panel too tall for UB. Each step streams its group from GM and back."""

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
from ascendkit.blocks.rows import load_run, store_run
from ascendkit.tiling.solvers import PANEL_GROUP, RESIDENT_ROWS


@asc.jit
def swap_streamed(a: asc.GlobalTensor, pitch: int, step: int, pivot: int, count: int) -> None:
    """Make row `pivot` the final row of `step`, and put row `step` in its place."""
    _, _, displaced = message_buffer(0)
    load_after_compute()
    load_after_store()
    load_run(final_rows()[step * PANEL_GROUP :], a[pivot * pitch :], count)
    load_run(displaced, a[step * pitch :], count)
    store_after_load()
    store_run(a[pivot * pitch :], displaced, count)
    load_after_store()


@asc.jit
def factor_streamed(
    a: asc.GlobalTensor, pitch: int, outbox: asc.GlobalTensor, rows: int, step: int, count: int
) -> None:
    """Choose the pivot of this core's column `step`, publish its message and eliminate with it."""
    column = step % PANEL_GROUP
    entries = group_columns()[column * PITCH :]
    largest = asc.number(-1.0, asc.float32)
    pivot = step + 0
    for row in range(step, rows, RESIDENT_ROWS):
        length = smaller(rows - row, RESIDENT_ROWS)
        load_group(a[row * pitch :], pitch, length, count)
        magnitude, place = find_largest(entries, length, 0)
        if magnitude > largest:
            largest = magnitude + 0.0
            pivot = row + place
    swap_streamed(a, pitch, step, pivot, count)

    message, header, multipliers = message_buffer(0)
    header.set_value(0, ZERO_PIVOT if largest == 0.0 else pivot)
    store_run(outbox, message, 1)
    load_after_store()
    divisor = final_rows().get_value(step * PANEL_GROUP + column)
    for row in range(step + 1, rows, RESIDENT_ROWS):
        length = smaller(rows - row, RESIDENT_ROWS)
        load_group(a[row * pitch :], pitch, length, count)
        divide_by_pivot(multipliers, entries, divisor, length)
        store_after_compute()
        store_run(outbox[HEADER + row :], multipliers, length)
        eliminate(group_columns(), multipliers, length, step, column + 1, count)
        asc.muls(entries, multipliers, 1.0, length)
        store_group(a[row * pitch :], pitch, length, count, 0)
        load_after_store()


@asc.jit
def eliminate_streamed(
    a: asc.GlobalTensor, pitch: int, inbox: asc.GlobalTensor, rows: int, step: int, count: int
) -> None:
    """Eliminate in this core's columns with the multipliers of an earlier column."""
    _, _, multipliers = message_buffer(0)
    for row in range(step + 1, rows, RESIDENT_ROWS):
        length = smaller(rows - row, RESIDENT_ROWS)
        load_group(a[row * pitch :], pitch, length, count)
        load_run(multipliers, inbox[HEADER + row :], length)
        compute_after_load()
        eliminate(group_columns(), multipliers, length, step, 0, count)
        store_group(a[row * pitch :], pitch, length, count, 0)
        load_after_store()
