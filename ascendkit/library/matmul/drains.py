"""Takes a finished tile out of L0C: converted, and laid out as its target asks."""

from ascendkit.hardware.cube import ACCUMULATOR_BYTES, FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.copies.atomics import (
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
)
from ascendkit.isa.cube.drain import BY_ROWS
from ascendkit.isa.cube.fixpipe import fixpipe
from ascendkit.isa.cube.params import FixpipeConfig, FixpipeParamsArch3510, FixpipeParamsV220
from ascendkit.isa.cube.quantization import MODES, NEWER_MODES
from ascendkit.isa.cube.unit_flag import FLIP_BITS
from ascendkit.isa.dtypes import DataType, int8
from ascendkit.isa.enums import CO2Layout, QuantModes
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.library.matmul.blocking import Tile
from ascendkit.library.matmul.callbacks import Callback, CopyOutParams, call_back
from ascendkit.library.matmul.declaration import reaches_ub
from ascendkit.library.matmul.enums import Format
from ascendkit.library.matmul.products import AnyTensor, Product, Target
from ascendkit.machine.core import Core

ATOMIC_MODES = {1: set_atomic_add, 2: set_atomic_max, 3: set_atomic_min}
CONVERSIONS = MODES | NEWER_MODES
_LAYOUTS = {Format.NZ: CO2Layout.NZ, Format.COLUMN_MAJOR: CO2Layout.COLUMN_MAJOR}


def conversion(source: DataType, target: DataType, scale: int | AnyTensor | None) -> QuantModes:
    """The Fixpipe mode that turns accumulators into `target`, with `scale` if one can."""
    per_column = not isinstance(scale, int | None)
    plain = [QuantModes.NoQuant] if source is target else []
    scaled = []
    for name, mode in CONVERSIONS.items():
        if mode.source is source and target in mode.targets:
            if not mode.scaled:
                plain.append(name)
            elif mode.per_column == per_column:
                scaled.append(name)
    return (plain + scaled if scale is None else scaled + plain)[0]


class Drain:
    """One tile's way from `source`, in which a column of fractals has `rows`, to its target."""

    def __init__(
        self,
        core: Core,
        product: Product,
        tile: Tile,
        source: LocalTensor,
        rows: int,
        target: Target,
    ) -> None:
        self._core, self._product, self._tile = core, product, tile
        self._source, self._rows, self._target = source, rows, target
        self._window = target.window(tile)

    def run(self, scales: LocalTensor | None, callback: Callback | None, unit_flag: bool) -> None:
        core, target = self._core, self._target
        dst = target.tensor[self._window.start :]
        to_l1 = dst.buffer.memory.space is Space.L1
        if target.atomic:
            ATOMIC_MODES[target.atomic](dst.dtype)
        if to_l1:
            core.order(Pipe.MTE1, Pipe.FIX, "Matmul")
        if callback is not None and isinstance(dst, GlobalTensor):
            tile = self._source.reinterpret_cast(int8)
            params = self._for_callback(scales)
            call_back(core, callback, dst.get_phy_addr(), tile, params, *self._product.user_data)
        else:
            config = FixpipeConfig(_LAYOUTS.get(target.format, CO2Layout.ROW_MAJOR))
            how = self._params(unit_flag)
            fixpipe(dst, self._source, cbuf_workspace=scales, params=how, config=config)
        if to_l1:
            core.order(Pipe.FIX, Pipe.MTE1, "Matmul")
        if target.atomic:
            set_atomic_none()

    @property
    def _stride(self) -> int:
        """In the unit of `FixpipeParamsV220`."""
        stride, target = self._window.stride, self._target
        in_blocks = target.format is Format.NZ
        return stride * target.tensor.dtype.itemsize // BLOCK_BYTES if in_blocks else stride

    def _params(self, unit_flag: bool) -> FixpipeParamsV220:
        target, tile, scale = self._target, self._tile, self._product.scale
        mode = conversion(self._source.dtype, target.tensor.dtype, scale)
        n = round_up(tile.n, min(target.unit, FRACTAL_ROWS))
        m = round_up(tile.m, 2) if target.halving == BY_ROWS else tile.m
        if reaches_ub(self._core):
            params: FixpipeParamsV220 = FixpipeParamsArch3510(
                *(n, m, self._rows, self._window.stride, mode),
                dual_dst_ctl=target.halving,
                sub_block_id=target.sub_block,
            )
        else:
            params = FixpipeParamsV220(n, m, self._rows, self._stride, mode)
        params.deq_scalar = scale if isinstance(scale, int) else 0
        params.relu_en = self._product.relu
        params.is_channel_split = target.split_channels
        params.unit_flag = FLIP_BITS if unit_flag else 0
        return params

    def _for_callback(self, scales: LocalTensor | None) -> CopyOutParams:
        tile, base, scale = self._tile, self._product.blocking.base, self._product.scale
        return CopyOutParams(
            c_burst_num=ceil_div(tile.n, FRACTAL_ROWS),
            burst_len=tile.m * FRACTAL_ROWS * ACCUMULATOR_BYTES // BLOCK_BYTES,
            src_stride=0,
            dst_stride=self._stride,
            ori_n_size=0 if self._target.format is Format.NZ else tile.n,
            en_unit_flag=False,
            quant_scalar=scale if isinstance(scale, int) else 0,
            cbuf_workspace_addr=scales.offset if scales else 0,
            cur_m=tile.row // base.m,
            cur_n=tile.column // base.n,
        )
