"""LU factorisation of a panel with partial pivoting, as a pipeline of Vector cores.

Core g owns the panel's g-th group of eight columns. For each of them it publishes a message: the
pivot and the multipliers. Later owners eliminate with it, earlier ones only swap, and one more
core, the clerk, writes the pivots down.
"""

from typing import Any

from ascendkit import asc
from ascendkit.blocks.handoffs import store_after_compute
from ascendkit.blocks.integers import smaller
from ascendkit.blocks.panel_group import (
    HEADER,
    HEADER_AT,
    ZERO_PIVOT,
    final_rows,
    load_group,
    store_group,
)
from ascendkit.blocks.panel_resident import (
    apply_resident,
    factor_resident,
    prepare_swaps,
    swap_resident,
)
from ascendkit.blocks.panel_streamed import (
    eliminate_streamed,
    factor_streamed,
    restore_group,
    spill_group,
    swap_streamed,
)
from ascendkit.blocks.pivots import close_ledger, open_ledger, record_pivot
from ascendkit.blocks.rows import load_run, store_rows
from ascendkit.tiling.solvers import MESSAGE_GRID, PANEL_GROUP, RESIDENT_ROWS

_EVERYONE = 0
"""The cross-core mode that joins all Vector cores."""


@asc.jit
def factor_panel(
    a: asc.GlobalTensor,
    pitch: int,
    rows: int,
    width: int,
    offset: int,
    pivots: asc.GlobalTensor,
    info: asc.GlobalTensor,
    moves: asc.GlobalTensor,
    messages: asc.GlobalTensor,
    pipelined: bool,
) -> None:
    """Factor the `rows` by `width` panel at `a`, which is `offset` steps down the diagonal.

    Every Vector core of the launch must call this, and it uses cross-core flags 0 to 7 and all
    of UB. With `pipelined`, each column is handed on when it is done, and otherwise each group.
    It fills `pivots` and `info` as LAPACK does, and `moves` for `swap_rows`.
    """
    me = asc.get_block_idx()
    clerk = asc.ceildiv(width, PANEL_GROUP)
    mine = a[me * PANEL_GROUP :]
    my_count = smaller(width - me * PANEL_GROUP, PANEL_GROUP)
    spacing = asc.ceildiv(HEADER + rows, MESSAGE_GRID) * MESSAGE_GRID
    spill = messages[(width + me * PANEL_GROUP) * spacing :]
    if me == clerk:
        open_ledger(info, offset, width)
    elif me < clerk and rows <= RESIDENT_ROWS:
        load_group(mine, pitch, rows, my_count)
        prepare_swaps()
    elif me < clerk:
        spill_group(spill, spacing, mine, pitch, rows, my_count)

    # --8<-- [start:pipeline]
    for group in range(clerk):
        first = group * PANEL_GROUP
        count = smaller(width - first, PANEL_GROUP)
        batch = 1 if pipelined and width > PANEL_GROUP else count
        # A flag is raised once all cores have set it. The others set theirs in advance, so
        # that it tells them of the owner alone, and the owner waits only after its last column.
        if me == group:
            for column in range(count):
                factor_column(messages, spill, spacing, rows, first + column, count)
                if (column + 1) % batch == 0:
                    asc.cross_core_set_flag(column // batch, _EVERYONE, asc.PipeID.PIPE_MTE3)
            for flag in range(count // batch):
                asc.cross_core_wait_flag(flag, _EVERYONE, asc.PipeID.PIPE_MTE2)
        else:
            for flag in range(count // batch):
                asc.cross_core_set_flag(flag, _EVERYONE, asc.PipeID.PIPE_MTE2)
            for flag in range(count // batch):
                asc.cross_core_wait_flag(flag, _EVERYONE, asc.PipeID.PIPE_MTE2)
                if me <= clerk:
                    for step in range(first + flag * batch, first + (flag + 1) * batch):
                        if me == clerk:
                            record_pivot(
                                step, read_pivot(messages[step * spacing :]), offset, width
                            )
                        else:
                            follow_column(
                                messages, spill, spacing, rows, step, my_count, me > group
                            )
    # --8<-- [end:pipeline]

    if me == clerk:
        close_ledger(pivots[offset:], info, moves, width)
    elif me < clerk:
        if rows <= RESIDENT_ROWS:
            store_group(mine, pitch, rows, my_count, width)
        else:
            restore_group(mine, pitch, spill, spacing, rows, my_count, width)
        store_after_compute()
        store_rows(mine, pitch, final_rows(), PANEL_GROUP, width, my_count)


@asc.jit
def factor_column(
    messages: asc.GlobalTensor,
    spill: asc.GlobalTensor,
    spacing: int,
    rows: int,
    step: int,
    count: int,
) -> None:
    outbox = messages[step * spacing :]
    if rows <= RESIDENT_ROWS:
        factor_resident(outbox, rows, step, count)
    else:
        factor_streamed(spill, spacing, outbox, rows, step, count)


@asc.jit
def follow_column(
    messages: asc.GlobalTensor,
    spill: asc.GlobalTensor,
    spacing: int,
    rows: int,
    step: int,
    count: int,
    unfinished: bool,
) -> None:
    inbox = messages[step * spacing :]
    if unfinished and rows <= RESIDENT_ROWS:
        apply_resident(inbox, rows, step, count)
    else:
        named = read_pivot(inbox)
        pivot = step if named == ZERO_PIVOT else named
        if rows <= RESIDENT_ROWS:
            swap_resident(step, pivot)
        else:
            swap_streamed(spill, spacing, step, pivot)
            if unfinished:
                eliminate_streamed(spill, spacing, inbox, rows, step, count)


@asc.jit
def read_pivot(inbox: asc.GlobalTensor) -> Any:
    header = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, HEADER_AT, HEADER)
    load_run(header, inbox, 1)
    return header.reinterpret_cast(asc.int32).get_value(0)
