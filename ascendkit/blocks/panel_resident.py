"""The steps of a panel whose groups fit UB, and stay there from the first column to the last."""

from ascendkit import asc
from ascendkit.blocks.handoffs import compute_after_load, compute_after_store, store_after_compute
from ascendkit.blocks.panel_group import (
    HEADER,
    PITCH,
    ZERO_PIVOT,
    divide_by_pivot,
    eliminate,
    final_rows,
    find_largest,
    group_columns,
    message_buffer,
)
from ascendkit.blocks.rows import load_run, store_run
from ascendkit.tiling.solvers import PANEL_GROUP


@asc.jit
def swap_resident(step: int, pivot: int) -> None:
    """Make row `pivot` the final row of `step`, and put row `step` in its place."""
    columns = group_columns()
    final = final_rows()[step * PANEL_GROUP :]
    for column in asc.static_range(PANEL_GROUP):
        entries = columns[column * PITCH :]
        final.set_value(column, entries.get_value(pivot))
        entries.set_value(pivot, entries.get_value(step))


# --8<-- [start:factor]
@asc.jit
def factor_resident(outbox: asc.GlobalTensor, rows: int, step: int, count: int) -> None:
    """Choose the pivot of this core's column `step`, publish its message and eliminate with it."""
    column = step % PANEL_GROUP
    start = step - column
    length = rows - start
    columns = group_columns()[start:]
    entries = columns[column * PITCH :]
    magnitude, place = find_largest(entries, length, column)
    swap_resident(step, start + place)

    message, header, multipliers = message_buffer(0)
    pivot = final_rows().get_value(step * PANEL_GROUP + column)
    compute_after_store()
    asc.duplicate(header, ZERO_PIVOT if magnitude == 0.0 else start + place, HEADER)
    divide_by_pivot(multipliers, entries, pivot, length)
    store_after_compute()
    store_run(outbox, message, HEADER + length)
    eliminate(columns, multipliers, length, step, column + 1, count)
    asc.muls(entries, multipliers, 1.0, length)


# --8<-- [end:factor]


@asc.jit
def apply_resident(inbox: asc.GlobalTensor, rows: int, step: int, count: int) -> None:
    """Swap and eliminate in this core's columns, as the message of an earlier column says."""
    start = step - step % PANEL_GROUP
    # This buffer is free: the last swap read the columns, so it waited for the buffer's last use.
    message, header, multipliers = message_buffer(step % 2)
    load_run(message, inbox, HEADER + rows - start)
    compute_after_load()
    pivot = header.get_value(0)
    swap_resident(step, step if pivot == ZERO_PIVOT else pivot)
    eliminate(group_columns()[start:], multipliers, rows - start, step, 0, count)
