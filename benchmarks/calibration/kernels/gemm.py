"""A GEMM on the basic API, with two buffers in L1 and L0 and the unit flag, and GELU after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ascendkit import asc, current_device
from ascendkit.hardware.cube import Feature
from ascendkit.isa.kernel_types import KernelType
from benchmarks.calibration.kernels.design import HALF_BYTES, block_index, hand_over, in_ub, pieces
from benchmarks.calibration.kernels.products import Patch, Product
from benchmarks.calibration.kernels.streaming import gelu

Event, Position = asc.HardEvent, asc.TPosition
_FRACTAL = 16
_HALF_OF_L0, _HALF_OF_L1 = 32 * 1024, 256 * 1024
_TILE_READY, _WITH_BOTH_VECTORS = 8, 2


class _Operand:
    """A or B on its way through L1 to L0. Both have K along their rows in GM."""

    def __init__(self, design: Product, side: int, source: asc.GlobalTensor) -> None:
        self.side, self.source = side, source
        self.rows, self.depth, self.step = design.base[side], design.base[2], design.steps[side]
        self.pitch = design.shape[2]
        block = self.rows * self.depth
        l1, l0 = ((Position.A1, Position.A2), (Position.B1, Position.B2))[side]
        starts = [side * _HALF_OF_L1 + i * block * self.step * HALF_BYTES for i in range(2)]
        self.l1 = [asc.LocalTensor(asc.half, l1, start, block * self.step) for start in starts]
        self.l0 = [asc.LocalTensor(asc.half, l0, i * _HALF_OF_L0, block) for i in range(2)]
        self.by_blocks = Feature.BLOCK_LOAD not in current_device().part.architecture.cube.lacks

    def event(self, chunk: int) -> int:
        return 2 * self.side + chunk % 2

    def fetch(self, first_row: int, chunk: int) -> None:
        width = self.depth * self.step
        if chunk * width < self.pitch:
            asc.wait_flag(Event.MTE1_MTE2, self.event(chunk))
            layout = asc.Nd2NzParams(1, self.rows, width, 0, self.pitch, self.rows, 1, 0)
            source = self.source[first_row * self.pitch + chunk * width :]
            asc.data_copy(self.l1[chunk % 2], source, layout)
            asc.set_flag(Event.MTE2_MTE1, self.event(chunk))

    def load(self, step: int) -> None:
        chunk, within = divmod(step, self.step)
        source = self.l1[chunk % 2][within * self.rows * self.depth :]
        target = self.l0[step % 2]
        down, across = self.rows // _FRACTAL, self.depth // _FRACTAL
        if self.by_blocks:
            asc.load_data(target, source, asc.LoadData2DParamsV2(0, 0, down, across, down, down))
        elif self.side == 0:
            image = asc.LoadData3DParamsV2(
                l1_w=self.rows,
                channel_size=self.depth,
                k_extension=self.depth,
                m_extension=self.rows,
            )
            asc.load_data(target, source, image)
        else:
            line = asc.LoadData2DParams(0, down, 1)
            for start in range(0, self.rows * self.depth, self.rows * _FRACTAL):
                asc.load_data(target[start:], source[start:], line)


@dataclass(frozen=True, kw_only=True)
class Gemm(Product):
    """Sizes are multiples of the base block, and K of twice the steps."""

    gelu_through: Literal["GM", "UB"] | None = None
    """Where the Cube core leaves each tile for its Vector cores."""

    @property
    def options(self) -> dict[str, object]:
        return {"kernel_type": KernelType.MIX_AIC_1_2 if self.gelu_through else KernelType.AIC_ONLY}

    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        if asc.ascend_is_aic():
            self._multiply(_Operand(self, 0, x), _Operand(self, 1, y), z)
        else:
            self._activate(z)

    def _tiles(self, core: int) -> Iterator[Patch]:
        for share in self.shares(core):
            for column, width in pieces(share.column, share.column + share.width, self.base[1]):
                for row, height in pieces(share.row, share.row + share.height, self.base[0]):
                    yield Patch(row, column, height, width)

    def _multiply(self, a: _Operand, b: _Operand, c: asc.GlobalTensor) -> None:
        m, n, k = self.base
        sums = asc.LocalTensor(asc.float32, Position.CO1, 0, m * n)
        idle = [(Event.MTE1_MTE2, i) for i in range(4)] + [(Event.M_MTE1, i) for i in range(2)]
        for flag in idle:
            asc.set_flag(*flag)
        last = self.shape[2] // k - 1
        for tile in self._tiles(block_index()):
            a.fetch(tile.row, 0)
            b.fetch(tile.column, 0)
            for step in range(last + 1):
                _load_both(a, b, step)
                hand_over(Event.MTE1_M, step % 2)
                unit_flag = 3 if step == last else 2
                sizes = asc.MmadParams(m, n, k, unit_flag=unit_flag, cmatrix_init_val=step == 0)
                asc.mmad(sums, a.l0[step % 2], b.l0[step % 2], sizes)
                asc.set_flag(Event.M_MTE1, step % 2)
                for operand, first_row in ((b, tile.column), (a, tile.row)):
                    if step == 0:
                        operand.fetch(first_row, 1)
                    if (step + 1) % operand.step == 0:
                        operand.fetch(first_row, step // operand.step + 2)
            self._drain(sums, c, tile)
        for flag in idle:
            asc.wait_flag(*flag)

    def _drain(self, sums: asc.LocalTensor, c: asc.GlobalTensor, tile: Patch) -> None:
        m, n, _ = self.base
        if self.gelu_through == "UB":
            split = asc.FixpipeParamsArch3510(n, m, m, n, unit_flag=3, dual_dst_ctl=1)
            asc.fixpipe(in_ub(asc.float32, 0, m // 2 * n), sums, split)
        else:
            narrow = asc.QuantModes.NoQuant if self.wide_result else asc.QuantModes.F322F16
            rows = asc.FixpipeParamsV220(n, m, m, self.shape[1], narrow, unit_flag=3)
            asc.fixpipe(c[tile.row * self.shape[1] + tile.column :], sums, rows)
        if self.gelu_through:
            asc.cross_core_set_flag(_TILE_READY, _WITH_BOTH_VECTORS, asc.PipeID.PIPE_FIX)

    def _activate(self, c: asc.GlobalTensor) -> None:
        """Like the sample, this counts on being done before the Cube has the next tile."""
        core, half = divmod(block_index(), 2)
        rows, n, pitch = self.base[0] // 2, self.base[1], self.shape[1]
        row_bytes, gap = (count * asc.float32.sizeof() for count in (n, pitch - n))
        before, after = (in_ub(asc.float32, i * rows * row_bytes, rows * n) for i in range(2))
        for tile in self._tiles(core):
            asc.cross_core_wait_flag(_TILE_READY, _WITH_BOTH_VECTORS, asc.PipeID.PIPE_S)
            own = c[(tile.row + half * rows) * pitch + tile.column :]
            if self.gelu_through == "GM":
                shape = asc.DataCopyExtParams(rows, row_bytes, gap, 0)
                asc.data_copy_pad(before, own, shape, asc.DataCopyPadExtParams(asc.float32))
                hand_over(Event.MTE2_V)
            gelu(after, before, rows * n)
            hand_over(Event.V_MTE3)
            asc.data_copy_pad(own, after, asc.DataCopyExtParams(rows, row_bytes, 0, gap))


def _load_both(a: _Operand, b: _Operand, step: int) -> None:
    asc.wait_flag(Event.M_MTE1, step % 2)
    for operand in (a, b):
        if step % operand.step == 0:
            asc.wait_flag(Event.MTE2_MTE1, operand.event(step // operand.step))
    a.load(step)
    b.load(step)
    for operand in (a, b):
        if (step + 1) % operand.step == 0:
            asc.set_flag(Event.MTE1_MTE2, operand.event(step // operand.step))
