"""The steps of a panel whose groups fit UB, and stay there from the first column to the last."""

from ascendkit import asc
from ascendkit.blocks.handoffs import compute_after_store, store_after_compute
from ascendkit.blocks.panel_group import (
    HEADER,
    PITCH,
    SWAP_AT,
    ZERO_PIVOT,
    divide_by_pivot,
    eliminate,
    final_rows,
    find_largest,
    group_columns,
    message_buffer,
)
from ascendkit.blocks.rows import BLOCK, FLOAT_BYTES, load_run, store_run
from ascendkit.tiling.solvers import PANEL_GROUP

_OFFSETS_AT = SWAP_AT + (1 + PANEL_GROUP) * BLOCK * FLOAT_BYTES
_FIRST_LANE_OF_EACH_BLOCK = 0x0101010101010101


@asc.jit
def column_offsets() -> asc.LocalTensor:
    return asc.LocalTensor(asc.uint32, asc.TPosition.VECCALC, _OFFSETS_AT, PANEL_GROUP)


@asc.jit
def prepare_swaps() -> None:
    """Write down where each column starts, so that `gather` can collect a row."""
    offsets = column_offsets()
    for column in range(PANEL_GROUP):
        offsets.set_value(column, column * (PITCH * FLOAT_BYTES))


@asc.jit
def swap_resident(step: int, pivot: int) -> None:
    """Make row `pivot` the final row of `step`, and put row `step` in its place."""
    columns, offsets = group_columns(), column_offsets()
    asc.gather(final_rows()[step * PANEL_GROUP :], columns, offsets, pivot * FLOAT_BYTES, BLOCK)
    if pivot != step:
        displaced = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, SWAP_AT, 9 * BLOCK)
        asc.gather(displaced, columns, offsets, step * FLOAT_BYTES, BLOCK)
        # 2201 has no scatter. So each entry fills a block, and a mask lets one lane through.
        asc.brcb(displaced[BLOCK:], displaced, 1, asc.BrcbRepeatParams(1, 8))
        lane = pivot % BLOCK
        mask = (asc.number(_FIRST_LANE_OF_EACH_BLOCK, asc.int64) << lane).cast(asc.uint64)
        into_columns = asc.UnaryRepeatParams(PITCH // BLOCK, 1, 0, 0)
        asc.muls(columns[pivot - lane :], displaced[BLOCK:], 1.0, [mask, 0], 1, into_columns)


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
    # This buffer is free: reading the last pivot row made Scalar wait for the Vector pipe.
    message, header, multipliers = message_buffer(step % 2)
    load_run(message, inbox, HEADER + rows - start)
    # Scalar waits for the whole message here, so the vector instructions below need no flag.
    pivot = header.get_value(0)
    swap_resident(step, step if pivot == ZERO_PIVOT else pivot)
    eliminate(group_columns()[start:], multipliers, rows - start, step, 0, count)
