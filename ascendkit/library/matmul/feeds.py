"""One operand's way through L1 into L0, for one tile."""

from collections.abc import Hashable

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.dtypes import int8
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.library.matmul import sparse
from ascendkit.library.matmul.blocking import MX_PAIR, square
from ascendkit.library.matmul.buffers import Ring, Slot
from ascendkit.library.matmul.callbacks import Callback, Registered, call_back
from ascendkit.library.matmul.costs import spend
from ascendkit.library.matmul.loads import Panel, Span, fill_panel, load_block
from ascendkit.library.matmul.products import Operand, Product
from ascendkit.library.matmul.scaling import ScaleFeed, pad_panel
from ascendkit.machine.core import Core


class Feed:
    """A panel that is still in L1 is not copied again, nor is one that the kernel put there."""

    def __init__(
        self, core: Core, rings: tuple[Ring, Ring], product: Product, side: int, across: Span
    ) -> None:
        blocking = product.blocking
        self._core = core
        self._ring, for_scales = rings
        self._scales = ScaleFeed(for_scales, product, side, across) if product.mx_scales else None
        self._product = product
        self._side = side
        self._across = across
        self._operand: Operand = (product.a, product.b)[side]
        self._index = product.sparse_index if side else None
        self._depth = (blocking.a_l1, blocking.b_l1)[side].blocks * blocking.base.k
        # As on the device, the second core gets a shared panel whatever address it gave.
        source = product.turn if product.shared[side] else (product.owner, self._operand.identity)
        self._source: Hashable = (source, across, self._operand.k_major)
        self._start = 0
        self._slot: Slot | None = None

    def fetch(self, k: Span) -> None:
        """Make sure that L1 holds the panel in which `k` lies."""
        operand, across = self._operand, self._across
        if self._scales is not None:
            self._scales.fetch(k)
        if isinstance(operand.tensor, LocalTensor):
            depth, rows = self._product.shape.k, operand.pitch
            self.panel = Panel(operand.tensor, operand.k_major, across, depth, rows)
            if operand.k_major and across.start % self.panel.side:
                not_modelled(self._core, f"a tile that starts inside a fractal of {operand.dtype}")
            return
        start = self._start = k.start - k.start % self._depth
        depth = min(self._depth, self._product.shape.k - start)
        content = (self._source, start, depth)
        found = self._ring.find(content)
        slot = self._slot = found or self._ring.refill(content)
        rows = round_up(across.length, FRACTAL_ROWS)
        if operand.k_major:
            rows = round_up(depth, MX_PAIR if self._scales else square(operand.dtype.bitwidth))
        tensor = slot.tensor(operand.dtype)
        self.panel = Panel(tensor, operand.k_major, Span(0, across.length), depth, rows)
        if found is None:
            spend(self._core, Routine.MATMUL_LOAD)
            self._fill()
            if self._scales is not None:
                pad_panel(self.panel)
            slot.hand_over()

    def load(self, dst: LocalTensor, k: Span) -> None:
        within = Span(k.start - self._start, k.length)
        if self._scales is not None:
            self._scales.load(dst, self.panel, within, k)
        elif self._index is None:
            load_block(self._core, dst, self.panel, within)
        else:
            sparse.load_block(dst, self.panel, within)

    def release_unless_needed(self, next_k: int | None) -> None:
        if self._scales is not None:
            self._scales.release_unless_needed(next_k)
        if self._slot and (next_k is None or not 0 <= next_k - self._start < self.panel.depth):
            self._slot.release()

    def _fill(self) -> None:
        callbacks = self._core.state(Registered).callbacks[self._product.number]
        if callback := callbacks.copy_in[self._side]:
            self._fill_by(callback)
        elif self._index is not None:
            sparse.fill_panel(
                self.panel, self._operand, self._index, self._across.start, self._start
            )
        else:
            fill_panel(self.panel, self._operand, self._across.start, self._start)

    def _fill_by(self, callback: Callback) -> None:
        base, tensor = self._product.blocking.base, self._operand.tensor
        way = -1 if self._side else 1
        place = ceil_div(self._across.start, base[self._side]), self._start // base.k
        sizes = self._across.length, self.panel.depth
        call_back(
            *(self._core, callback, self.panel.tensor.reinterpret_cast(int8)),
            tensor.get_phy_addr() if isinstance(tensor, GlobalTensor) else None,
            *(*place[::way], *sizes[::way], *self._product.user_data),
        )
