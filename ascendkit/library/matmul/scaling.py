"""Moves an operand's MX scales, and pads the operand with zeros to whole pairs of them."""

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.isa.copies.data_copy import data_copy
from ascendkit.isa.copies.runs import DataCopyParams
from ascendkit.isa.cube.loads import load_data_mx
from ascendkit.isa.cube.params import (
    Dn2NzParams,
    InitConstValueParams,
    LoadData2DMxParams,
    Nd2NzParams,
)
from ascendkit.isa.cube.staging import init_const_value
from ascendkit.isa.dtypes import uint16
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul.blocking import MX_PAIR
from ascendkit.library.matmul.buffers import Ring, Slot
from ascendkit.library.matmul.loads import Panel, Span, block_params, viewed
from ascendkit.library.matmul.products import Operand, Product


def pad_panel(panel: Panel) -> None:
    """Fill what the Cube will read beyond the panel's depth."""
    depth, rows, blocks = panel.depth, panel.rows, viewed(panel.tensor, uint16)
    if panel.k_major and depth < rows:
        how = InitConstValueParams(ceil_div(panel.width, panel.c0), rows - depth, depth)
        init_const_value(blocks[depth * FRACTAL_ROWS :], how)
    elif not panel.k_major and (strips := ceil_div(depth, panel.c0)) * panel.c0 % MX_PAIR:
        init_const_value(blocks[strips * rows * FRACTAL_ROWS :], InitConstValueParams(1, rows))


class ScaleFeed:
    """In L1 a fractal has a pair of scales for each of 16 rows, and fractals run along K."""

    def __init__(self, ring: Ring, product: Product, side: int, across: Span) -> None:
        assert product.mx_scales is not None
        blocking = product.blocking
        self._ring = ring
        self._operand: Operand = product.mx_scales[side]
        self._across = across
        self._owner = product.owner
        self._pairs = ceil_div(product.shape.k, MX_PAIR)
        blocks = blocking.mx_panels[side] * (blocking.a_l1, blocking.b_l1)[side].blocks
        self._most = blocks * blocking.base.k // MX_PAIR
        self._slot: Slot | None = None

    def fetch(self, k: Span) -> None:
        """Make sure that L1 holds the scales of `k`."""
        operand = self._operand
        if isinstance(operand.tensor, LocalTensor):
            self._tensor, self._held = operand.tensor, Span(0, operand.pitch)
            self._top = self._across.start // FRACTAL_ROWS
            return
        first = k.start // MX_PAIR // self._most * self._most
        self._held, self._top = Span(first, min(self._most, self._pairs - first)), 0
        content = (self._owner, self._across, first)
        found = self._ring.find(content)
        slot = self._slot = found or self._ring.refill(content)
        self._tensor = slot.tensor(operand.dtype)
        if found is None:
            self._fill()
            slot.hand_over()

    def load(self, dst: LocalTensor, panel: Panel, within: Span, k: Span) -> None:
        """Move the part `within` of a panel, which is `k` of the share, and its scales."""
        pairs, held = ceil_div(k.length, MX_PAIR), self._held
        rows = ceil_div(self._across.length, FRACTAL_ROWS)
        first = k.start // MX_PAIR - held.start
        block = block_params(panel, Span(within.start, round_up(within.length, MX_PAIR)))
        scales = LoadData2DMxParams(self._top, first, rows, pairs, held.length, pairs)
        load_data_mx(dst, panel.tensor, self._tensor, block, scales)

    def release_unless_needed(self, next_k: int | None) -> None:
        held = self._held
        if self._slot and (next_k is None or not 0 <= next_k // MX_PAIR - held.start < held.length):
            self._slot.release()

    def _fill(self) -> None:
        operand, (start, width), (first, pairs) = self._operand, self._across, self._held
        assert operand.tensor is not None
        dst, src, pitch = (
            viewed(self._tensor, uint16),
            viewed(operand.tensor, uint16),
            operand.pitch,
        )
        if operand.nz:
            how = DataCopyParams(ceil_div(width, FRACTAL_ROWS), pairs, pitch - pairs, 0)
            data_copy(dst, src[start * pitch + first * FRACTAL_ROWS :], how)
            return
        form = Nd2NzParams if operand.k_major else Dn2NzParams
        corner = first * pitch + start if operand.k_major else start * pitch + first
        data_copy(dst, src[corner:], form(1, pairs, width, 0, pitch, pairs, 1, 0))
