"""The settings that a `data_copy` out of L0C takes from registers, not from its parameters."""

from operator import index
from typing import SupportsIndex

from ascendkit.hardware.units import CoreKind, Space
from ascendkit.isa.cube.checks import RIGHT_MEMORY, lies_in
from ascendkit.isa.cube.unit_flag import clear_bits
from ascendkit.isa.declarations import Api
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.signatures import cpp

DECIDED_BY = "impl/basic_api/dav_3510/kernel_operator_fixpipe_impl.h"
_SET_SCALE = Api("set_fix_pipe_pre_quant_flag", "cube/fixpipe", decided_by=DECIDED_BY)
_SET_MATRICES = Api("set_fixpipe_nz2nd_flag", "cube/fixpipe_registers", decided_by=DECIDED_BY)
_SET_CONFIG = Api(
    "set_fix_pipe_config",
    "cube/fixpipe_registers",
    constraints=(RIGHT_MEMORY,),
    decided_by=DECIDED_BY,
)


class FixpipeRegisters:
    """`fixpipe` overwrites those that it uses."""

    scale = 0
    scales: Tensor | None = None
    matrices: tuple[int, int, int] | None = None
    """How many there are, and their strides in the source and the destination."""


@_SET_SCALE
def set_fix_pipe_pre_quant_flag(config: SupportsIndex) -> None:
    """Set the quantisation parameter that `data_copy` with `DataCopyCO12DstParams` uses."""
    _SET_SCALE.enter().state(FixpipeRegisters).scale = index(config)


@_SET_MATRICES
def set_fixpipe_nz2nd_flag(nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """Set how many matrices a row-major `data_copy` out of L0C moves, and their strides.

    `src_nd_stride` counts fractals on 2201 and rows on 3510, and `dst_nd_stride` elements.
    """
    _SET_MATRICES.enter().state(FixpipeRegisters).matrices = nd_num, src_nd_stride, dst_nd_stride


@_SET_CONFIG
def set_fix_pipe_config(quant_pre: Tensor | None, is_unit_flag: bool = False) -> None:
    """Name the scales, in the Fixpipe buffer, of a `data_copy` that scales each column.

    `is_unit_flag` marks all of L0C empty, and then the tensor may be any.
    """
    core = _SET_CONFIG.enter()
    if core.kind is not CoreKind.AIC:
        return
    if is_unit_flag:
        clear_bits(core)
    registers = core.state(FixpipeRegisters)
    if quant_pre is None and registers.scales is not None and registers.scales.offset:
        registers.scales = None  # Naming only the ReLU's parameters zeroes this address.
    if quant_pre is None or (is_unit_flag and quant_pre.buffer.memory.space is not Space.FB):
        return
    if lies_in(core, quant_pre, "quant_pre", (Space.FB,)):
        registers.scales = quant_pre


cpp(_SET_SCALE, "void SetFixpipePreQuantFlag(uint64_t config);")
cpp(
    _SET_MATRICES,
    """
    [[2201]] void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride);
    [[3510]] void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride);
    """,
)
cpp(
    _SET_CONFIG,
    """
    <T> void SetFixPipeConfig(Local<T> reluPre, Local<T> quantPre, bool isUnitFlag = false)
        => (quantPre, isUnitFlag);
    <T, bool setRelu = false> void SetFixPipeConfig(Local<T> preData, bool isUnitFlag = false)
        => (None if setRelu else preData, isUnitFlag);
    """,
)
