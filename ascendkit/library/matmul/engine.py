"""Computes one tile at a time on a Cube core: copy, load, mmad and fixpipe, with their flags."""

from collections.abc import Hashable, Mapping

from ascendkit.hardware.architectures import orders_next_mmad
from ascendkit.hardware.cube import (
    ACCUMULATOR_FRACTAL_BYTES,
    BIAS_BURST_BYTES,
    FRACTAL_ROWS,
    square_side,
)
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.copies.atomics import (
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
)
from ascendkit.isa.copies.data_copy import data_copy
from ascendkit.isa.copies.runs import DataCopyParams
from ascendkit.isa.cube.fixpipe import fixpipe
from ascendkit.isa.cube.mmad import ACCUMULATOR_OF, mmad, set_hf32_mode, set_hf32_trans_mode
from ascendkit.isa.cube.params import (
    FixpipeConfig,
    FixpipeParamsArch3510,
    FixpipeParamsV220,
    MmadParams,
)
from ascendkit.isa.cube.quantization import MODES
from ascendkit.isa.cube.unit_flag import FLIP_BITS, KEEP_BITS
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import QuantModes
from ascendkit.isa.memory.allocation import place
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.library.matmul.blocking import Blocking, Tile
from ascendkit.library.matmul.buffers import Ring, Slot
from ascendkit.library.matmul.costs import spend
from ascendkit.library.matmul.loads import Panel, Span, copy_row, fill_panel, load_block
from ascendkit.library.matmul.products import Operand, Product, Target
from ascendkit.machine.core import Core

ATOMIC_MODES = {1: set_atomic_add, 2: set_atomic_max, 3: set_atomic_min}
_PIPES = {
    Space.L1: (Pipe.MTE2, Pipe.MTE1),
    Space.L0A: (Pipe.MTE1, Pipe.M),
    Space.L0B: (Pipe.MTE1, Pipe.M),
    Space.BT: (Pipe.MTE1, Pipe.M),
    Space.L0C: (Pipe.M, Pipe.FIX),
}


def conversion(source: DataType, target: DataType, per_column: bool) -> QuantModes:
    """The Fixpipe mode that turns accumulators into `target`."""
    for name, mode in MODES.items():
        fits = mode.per_column == per_column or not mode.scaled
        if mode.source is source and target in mode.targets and fits:
            return name
    return QuantModes.NoQuant


class _Feed:
    """One operand's way into L0 for one tile. A panel that is still in L1 is not copied again."""

    def __init__(self, ring: Ring, product: Product, side: int, across: Span) -> None:
        blocking = product.blocking
        self._ring = ring
        self._product = product
        self._across = across
        self._operand: Operand = (product.a, product.b)[side]
        self._depth = (blocking.a_l1, blocking.b_l1)[side].blocks * blocking.base.k
        # As on the device, the second core gets a shared panel whatever address it gave.
        source = product.turn if product.shared[side] else (product.owner, self._operand.identity)
        self._source: Hashable = (source, across, self._operand.k_major)

    def fetch(self, core: Core, k: Span) -> None:
        """Make sure that L1 holds the panel in which `k` lies."""
        start = self._start = k.start - k.start % self._depth
        depth = min(self._depth, self._product.shape.k - start)
        content = (self._source, start, depth)
        found = self._ring.find(content)
        slot = self._slot = found or self._ring.refill(content)
        tensor = slot.tensor(self._product.dtype)
        self._panel = Panel(tensor, self._operand.k_major, self._across.length, depth)
        if found is None:
            spend(core, Routine.MATMUL_LOAD)
            fill_panel(self._panel, self._operand, self._across.start, start)
            slot.hand_over()

    def load(self, core: Core, dst: LocalTensor, k: Span) -> None:
        load_block(core, dst, self._panel, Span(k.start - self._start, k.length))

    def release_unless_needed(self, next_k: int | None) -> None:
        if next_k is None or not 0 <= next_k - self._start < self._panel.depth:
            self._slot.release()


class Engine:
    """The buffers of one blocking, laid out from `origins`, and the instructions that use them."""

    def __init__(self, core: Core, blocking: Blocking, origins: Mapping[Space, int]) -> None:
        self.blocking = blocking
        self._core = core
        self._free = {**origins, Space.L0C: round_up(origins[Space.L0C], ACCUMULATOR_FRACTAL_BYTES)}
        self._slots: list[Slot] = []
        a_bytes, b_bytes = blocking.a_block_bytes, blocking.b_block_bytes
        self._a_l1 = self._ring("A", Space.L1, blocking.a_l1.slots, blocking.a_l1.blocks * a_bytes)
        self._b_l1 = self._ring("B", Space.L1, blocking.b_l1.slots, blocking.b_l1.blocks * b_bytes)
        self._a_l0 = self._ring("A", Space.L0A, blocking.l0_slots, a_bytes)
        self._b_l0 = self._ring("B", Space.L0B, blocking.l0_slots, b_bytes)
        self.tiles = self._ring("C", Space.L0C, blocking.l0c_slots, blocking.tile_bytes)
        self._bias_l1 = self._ring("bias", Space.L1, blocking.bias, blocking.bias_bytes)
        self._bias_table = self._ring("bias", Space.BT, blocking.bias, blocking.bias_bytes)
        self._scales = self._ring(
            "scale", Space.L1, blocking.scales, blocking.scale_bytes, consumer=Pipe.FIX
        )

    def _ring(
        self, role: str, space: Space, count: int, size: int, consumer: Pipe | None = None
    ) -> Ring:
        producer, usual = _PIPES[space]
        slots = []
        for number in range(count):
            name = f"Matmul's {role} buffer {number}"
            buffer = place(self._core, space, self._free[space], size, name)
            slots.append(Slot(self._core, buffer, producer, consumer or usual))
            self._free[space] += size
        self._slots += slots
        return Ring(slots)

    def close(self) -> None:
        """Hold each buffer's producer until its last use is over, so that others may take it."""
        for slot in self._slots:
            slot.claim()

    def is_unpadded(self, product: Product, tile: Tile) -> bool:
        """Whether Fixpipe reads all that Mmad writes, as the unit flag needs."""
        return _mmad_size(product, tile) == (tile.m, tile.n)

    def multiply(
        self, product: Product, tile: Tile, slot: Slot, add: bool = False, unit_flag: bool = False
    ) -> None:
        """Sum the tile over K in `slot`."""
        core, dtype = self._core, product.dtype
        spend(core, Routine.MATMUL_BLOCK)
        m, n = _mmad_size(product, tile)
        result = slot.tensor(ACCUMULATOR_OF[dtype])
        a = _Feed(self._a_l1, product, 0, Span(tile.row, tile.m))
        b = _Feed(self._b_l1, product, 1, Span(tile.column, tile.n))
        starts = self._starts_along_k(product)
        step = Routine.MATMUL_CONSTANT_STEP if product.order.constant else Routine.MATMUL_STEP
        if product.hf32[0]:
            set_hf32_mode(True)
            set_hf32_trans_mode(product.hf32[1])
        for start, following in zip(starts, (*starts[1:], None), strict=True):
            spend(core, step)
            k = Span(start, min(self.blocking.base.k, product.shape.k - start))
            # L0A and L0B turn together, so the flags of one serve for both.
            guard = self._a_l0.next()
            left, right = guard.tensor(dtype), self._b_l0.next().tensor(dtype)
            # As in the vendor's library, each stage is done for both operands before the next.
            a.fetch(core, k)
            b.fetch(core, k)
            guard.claim()
            a.load(core, left, k)
            b.load(core, right, k)
            a.release_unless_needed(following)
            b.release_unless_needed(following)
            guard.hand_over()
            bits = (FLIP_BITS if following is None else KEEP_BITS) if unit_flag else 0
            params = MmadParams(m, n, k.length, unit_flag=bits, cmatrix_init_val=not add)
            if add and not orders_next_mmad(m, n):
                core.barrier(Pipe.M)
            if add or product.bias is None:
                mmad(result, left, right, params)
            else:
                table = self._load_bias(product.bias[tile.column :], tile.n, result.dtype)
                mmad(result, left, right, table.tensor(result.dtype), params)
                table.release()
            guard.release()
            add = True
        if product.hf32[0]:
            set_hf32_mode(False)

    def _starts_along_k(self, product: Product) -> list[int]:
        blocking = self.blocking
        starts = list(range(0, product.shape.k, blocking.base.k))
        if not product.order.rotate_k:
            return starts
        panel = max(blocking.a_l1.blocks, blocking.b_l1.blocks)
        first = self._core.id.block_idx % ceil_div(len(starts), panel) * panel
        return starts[first:] + starts[:first]

    def _load_bias(self, bias: GlobalTensor, count: int, accumulator: DataType) -> Slot:
        staged, table = _stage(self._bias_l1, bias, count), self._bias_table.next()
        size = round_up(count * bias.dtype.itemsize, BIAS_BURST_BYTES)
        how = DataCopyParams(1, size // self._core.architecture.cube.bias_block_bytes)
        table.claim()
        data_copy(table.tensor(accumulator), staged.tensor(bias.dtype), how)
        staged.release()
        table.hand_over()
        return table

    def write(
        self, product: Product, tile: Tile, slot: Slot, target: Target, unit_flag: bool = False
    ) -> None:
        """Convert the tile in `slot`, and write it to its place in `target`."""
        source, scale = slot.tensor(ACCUMULATOR_OF[product.dtype]), product.scale
        window, dtype = target.window(tile), target.tensor.dtype
        rows = round_up(_mmad_size(product, tile)[0], FRACTAL_ROWS)
        mode = conversion(source.dtype, dtype, isinstance(scale, GlobalTensor))
        if isinstance(target.tensor, LocalTensor):
            params: FixpipeParamsV220 = FixpipeParamsArch3510(
                tile.n, tile.m, rows, window.stride, mode, sub_block_id=target.sub_block
            )
        elif target.nz:
            stride = window.stride * dtype.itemsize // BLOCK_BYTES
            params = FixpipeParamsV220(window.runs * FRACTAL_ROWS, tile.m, rows, stride, mode)
        else:
            params = FixpipeParamsV220(tile.n, tile.m, rows, window.stride, mode)
        params.unit_flag = FLIP_BITS if unit_flag else 0
        config = FixpipeConfig.cfg_nz() if target.nz else None
        if target.atomic:
            ATOMIC_MODES[target.atomic](dtype)
        if isinstance(scale, GlobalTensor):
            staged = _stage(self._scales, scale[tile.column :], tile.n)
            scales = staged.tensor(scale.dtype)
            fixpipe(target.tensor[window.start :], source, scales, params, config)
            staged.release()
        else:
            params.deq_scalar = scale or 0
            fixpipe(target.tensor[window.start :], source, params, config)
        if target.atomic:
            set_atomic_none()


def _stage(ring: Ring, row: GlobalTensor, count: int) -> Slot:
    slot = ring.next()
    slot.claim()
    copy_row(slot.tensor(row.dtype), row, count)
    slot.hand_over()
    return slot


def _mmad_size(product: Product, tile: Tile) -> tuple[int, int]:
    """The tile as it lies in L0. Padding also keeps a single row from being read as a vector."""
    side = square_side(product.dtype.itemsize)
    return (
        round_up(tile.m, side if product.a.k_major else FRACTAL_ROWS),
        round_up(tile.n, side if product.b.k_major else FRACTAL_ROWS),
    )
