"""Computes one tile at a time on a Cube core: copy, load, mmad and fixpipe, with their flags."""

from collections.abc import Mapping

from ascendkit.hardware.architectures import orders_next_mmad
from ascendkit.hardware.cube import ACCUMULATOR_FRACTAL_BYTES, BIAS_BURST_BYTES, FRACTAL_ROWS
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.copies.data_copy import data_copy
from ascendkit.isa.copies.runs import DataCopyParams
from ascendkit.isa.cube.mmad import mmad, mmad_mx
from ascendkit.isa.cube.params import MmadParams
from ascendkit.isa.cube.sparse import mmad_with_sparse
from ascendkit.isa.cube.unit_flag import FLIP_BITS, KEEP_BITS
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.allocation import place
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import MX_PAIR, Blocking, Tile, square
from ascendkit.library.matmul.buffers import Ring, Slot
from ascendkit.library.matmul.callbacks import Callback, Registered
from ascendkit.library.matmul.costs import spend
from ascendkit.library.matmul.drains import Drain
from ascendkit.library.matmul.feeds import Feed
from ascendkit.library.matmul.loads import Span, copy_row
from ascendkit.library.matmul.products import AnyTensor, Product, Target
from ascendkit.machine.core import Core

_PIPES = {
    Space.L1: (Pipe.MTE2, Pipe.MTE1),
    Space.L0A: (Pipe.MTE1, Pipe.M),
    Space.L0B: (Pipe.MTE1, Pipe.M),
    Space.BT: (Pipe.MTE1, Pipe.M),
    Space.L0C: (Pipe.M, Pipe.FIX),
}


class Engine:
    """The buffers of one blocking, laid out from `origins`, and the instructions that use them."""

    def __init__(self, core: Core, blocking: Blocking, origins: Mapping[Space, int]) -> None:
        self.blocking = blocking
        self._core = core
        self._free = {**origins, Space.L0C: round_up(origins[Space.L0C], ACCUMULATOR_FRACTAL_BYTES)}
        self._slots: list[Slot] = []
        self._l1_start = origins[Space.L1]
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
        self._a_mx, self._b_mx = (
            self._ring(f"{role} scale", Space.L1, blocking.mx_slots(side), blocking.mx_bytes(side))
            for side, role in enumerate("AB")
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

    def can_overlap(self, product: Product, tile: Tile, target: Target) -> bool:
        """Whether the unit flag can be used: Fixpipe must read all that Mmad writes, in order."""
        is_plain = not (target.split_channels or self._copy_out(product))
        return is_plain and _mmad_size(product, tile) == (tile.m, tile.n)

    def multiply(
        self,
        product: Product,
        tile: Tile,
        result: LocalTensor,
        add: bool = False,
        unit_flag: bool = False,
    ) -> None:
        """Sum the tile over K in `result`."""
        core = self._core
        spend(core, Routine.MATMUL_BLOCK)
        self._check_apart(product)
        m, n = _mmad_size(product, tile)
        a = Feed(core, (self._a_l1, self._a_mx), product, 0, Span(tile.row, tile.m))
        b = Feed(core, (self._b_l1, self._b_mx), product, 1, Span(tile.column, tile.n))
        starts = self._starts_along_k(product)
        if tile.step is not None:
            starts = [tile.step * self.blocking.base.k]
        step = Routine.MATMUL_CONSTANT_STEP if product.order.constant else Routine.MATMUL_STEP
        multiply = (
            mmad_mx if product.mx_scales else mmad_with_sparse if product.sparse_index else mmad
        )
        k_unit = MX_PAIR if product.mx_scales else 1
        for start, following in zip(starts, (*starts[1:], None), strict=True):
            spend(core, step)
            k = Span(start, min(self.blocking.base.k, product.shape.k - start))
            # L0A and L0B turn together, so the flags of one serve for both.
            guard = self._a_l0.next()
            left, right = guard.tensor(product.a.dtype), self._b_l0.next().tensor(product.b.dtype)
            # As in the vendor's library, each stage is done for both operands before the next.
            a.fetch(k)
            b.fetch(k)
            guard.claim()
            a.load(left, k)
            b.load(right, k)
            a.release_unless_needed(following)
            b.release_unless_needed(following)
            guard.hand_over()
            bits = (FLIP_BITS if following is None else KEEP_BITS) if unit_flag else 0
            depth = round_up(k.length, k_unit)
            params = MmadParams(m, n, depth, unit_flag=bits, cmatrix_init_val=not add)
            if add and not orders_next_mmad(m, n):
                core.barrier(Pipe.M)
            table = None
            if product.bias is not None and not add:
                table = self._load_bias(product.bias[tile.column :], tile.n, result.dtype)
                # The table is at address 0, where a product without a bias operand looks for it.
                params.cmatrix_init_val, params.cmatrix_source = False, True
            multiply(result, left, right, params)
            if table is not None:
                table.release()
            guard.release()
            add = True

    def _check_apart(self, product: Product) -> None:
        """The kernel's own tensors in L1 must lie outside the engine's buffers."""
        end = self._free[Space.L1]
        for role, tensor in (("A", product.a.tensor), ("B", product.b.tensor)):
            if isinstance(tensor, LocalTensor) and self._l1_start <= tensor.offset < end:
                where = f"{role} is at L1 address {tensor.offset}"
                rules.TILING_FITS.stop(self._core, f"{where}, and Matmul's buffers end at {end}")

    def _starts_along_k(self, product: Product) -> list[int]:
        blocking = self.blocking
        starts = list(range(0, product.shape.k, blocking.base.k))
        if not product.order.rotate_k:
            return starts
        panel = max(blocking.a_l1.blocks, blocking.b_l1.blocks)
        first = self._core.id.block_idx % ceil_div(len(starts), panel) * panel
        return starts[first:] + starts[:first]

    def _load_bias(self, bias: AnyTensor, count: int, accumulator: DataType) -> Slot:
        source, staged = _in_l1(self._bias_l1, bias, count)
        table = self._bias_table.next()
        size = round_up(count * bias.dtype.itemsize, BIAS_BURST_BYTES)
        how = DataCopyParams(1, size // self._core.architecture.cube.bias_block_bytes)
        table.claim()
        data_copy(table.tensor(accumulator), source, how)
        if staged is not None:
            staged.release()
        table.hand_over()
        return table

    def write(
        self, product: Product, tile: Tile, slot: Slot, target: Target, unit_flag: bool = False
    ) -> None:
        """Convert the tile in `slot`, and write it to its place in `target`."""
        scales, staged = None, None
        if not isinstance(product.scale, int | None):
            scales, staged = _in_l1(self._scales, product.scale[tile.column :], tile.n)
        source, rows = slot.tensor(product.accumulator), _mmad_size(product, tile)[0]
        drain = Drain(self._core, product, tile, source, rows, target)
        drain.run(scales, self._copy_out(product), unit_flag)
        if staged is not None:
            staged.release()

    def _copy_out(self, product: Product) -> Callback | None:
        return self._core.state(Registered).callbacks[product.number].copy_out


def _in_l1(ring: Ring, row: AnyTensor, count: int) -> tuple[LocalTensor, Slot | None]:
    """A row in L1, with the slot to release after its use unless the kernel put it there."""
    if isinstance(row, LocalTensor):
        return row, None
    slot = ring.next()
    slot.claim()
    copy_row(slot.tensor(row.dtype), row, count)
    slot.hand_over()
    return slot.tensor(row.dtype), slot


def _mmad_size(product: Product, tile: Tile) -> tuple[int, int]:
    """The tile as it lies in L0. Padding also keeps a single row from being read as a vector."""
    side = square(product.blocking.bits)
    return (
        round_up(tile.m, side if product.a.k_major else FRACTAL_ROWS),
        round_up(tile.n, side if product.b.k_major else FRACTAL_ROWS),
    )
