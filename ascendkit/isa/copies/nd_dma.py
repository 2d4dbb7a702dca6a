"""The form of data_copy that gathers up to five axes of GM into UB, element by element."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.copies.transfers import issue_transfer, path_pipe
from ascendkit.isa.cube.checks import RIGHT_MEMORY, lies_in
from ascendkit.isa.cube.moves import NO_OVERLAP, Runs
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.memory.operands import OPERAND_RULES, Tensor, region
from ascendkit.isa.scalar.bits import bits_of, element_with
from ascendkit.isa.signatures import cpp, cpp_struct, cpp_text
from ascendkit.machine.instruction import Kind, Operation
from ascendkit.machine.memory import Array

_MOST_AXES, _UNSET = 5, 0xFFFF

AXES_FIT = Rule(
    f"There must be from 1 to {_MOST_AXES} axes, each with a size from 1 to 2^20 - 1, a source "
    "stride below 2^40, a destination stride below 2^20 and at most 255 elements of padding a side",
    consequence="The fields run into one another, so other bytes are moved",
    architectures=(ARCH_3510,),
)
WIDE_PADDING = Rule(
    "A 64-bit type can be padded only with the constant 0",
    consequence="The kernel does not compile, or the padding is undefined",
    architectures=(ARCH_3510,),
)
SHARED_PADDING = Rule(
    "With a 64-bit type and fewer than five axes, padding must be given for each axis, and not in "
    "`NdDmaConfig`",
    consequence="The library adds an axis for the two halves of an element, and pads that one too",
    fix="put the padding in NdDmaLoopInfo",
    architectures=(ARCH_3510,),
)
CACHE_DROPPED = Rule(
    "A kernel should call `NdDmaDci` before its first such copy, and again after GM has changed",
    consequence="The copy reads through a cache of its own, which can hold older bytes",
    fix="call @nd_dma_dci before the copy",
    architectures=(ARCH_3510,),
    severity="warning",
)


def _declare(name: str, *constraints: Rule) -> Api:
    return Api(
        name,
        "copy/data_copy_nd_dma",
        pipes=(Pipe.MTE2,),
        constraints=constraints,
        architectures=(ARCH_3510,),
        migration="loop over the outer axes round @data_copy_pad, and transpose in UB",
        decided_by="impl/basic_api/dav_3510/kernel_operator_data_copy_impl.h",
    )


_COPY = _declare(
    "data_copy_nd_dma",
    AXES_FIT,
    WIDE_PADDING,
    SHARED_PADDING,
    CACHE_DROPPED,
    NO_OVERLAP,
    RIGHT_MEMORY,
    *OPERAND_RULES,
)
_INVALIDATE = _declare("nd_dma_dci")


class _Cache:
    dropped = False


@dataclass(slots=True)
class NdDmaLoopInfo:
    """For each axis, innermost first: its strides and size, and its padding, all in elements."""

    loop_src_stride: list[int]
    loop_dst_stride: list[int]
    loop_size: list[int]
    loop_lp_size: list[int]
    loop_rp_size: list[int]


@dataclass(slots=True)
class NdDmaConfig:
    """Whether padding repeats the nearest element, and one amount of it for all axes."""

    is_nearest_value_mode: bool = False
    loop_lp_size: int = _UNSET
    loop_rp_size: int = _UNSET


def _gather(dst: Array, src: Array, padding: list[tuple[int, int]], bits: int | None) -> None:
    # A side whose innermost elements are apart has an extra axis of length 1.
    src = src.reshape(src.shape[: len(padding)])
    target = dst if dst.ndim == len(padding) else dst[..., 0]
    axes = list(zip(map(int, src.shape), padding, strict=True))
    if bits is None:
        nearest = (np.arange(-left, n + right).clip(0, n - 1) for n, (left, right) in axes)
        target[...] = src[np.ix_(*nearest)]
    else:
        target[...] = element_with(bits, dst.dtype)
        target[tuple(slice(left, left + n) for n, (left, _) in axes)] = src


def _gather_tags(dst: Array, src: Array, padding: list[tuple[int, int]], bits: int | None) -> None:
    _gather(dst, src, padding, None if bits is None else 0)


_GATHER = Operation("data_copy_nd_dma", Kind.COPY, _gather, _gather_tags)


def _runs(sizes: list[int], strides: list[int], itemsize: int) -> Runs:
    dims = tuple((size, stride * itemsize) for size, stride in zip(sizes, strides, strict=True))
    return Runs(sizes[0], dims[:0:-1]) if strides[0] == 1 else Runs(1, dims[::-1])


@_COPY
def data_copy_nd_dma(
    dst: Tensor, src: Tensor, loops: NdDmaLoopInfo, constant_value: float, config: NdDmaConfig
) -> None:
    """Copy from GM to UB with any strides, which can transpose, broadcast, slice and pad."""
    core = _COPY.enter()
    if not lies_in(core, dst, "dst", (Space.UB,)) or path_pipe(core, dst, src) is None:
        return
    if not core.state(_Cache).dropped:
        CACHE_DROPPED.broken(core, "this core has not dropped the cache")
    sizes, item = loops.loop_size, src.dtype.itemsize
    left, right = (
        own if shared == _UNSET else [shared] * len(sizes)
        for own, shared in (
            (loops.loop_lp_size, config.loop_lp_size),
            (loops.loop_rp_size, config.loop_rp_size),
        )
    )
    if not (
        len(sizes) <= _MOST_AXES
        and min(sizes) > 0
        and max(sizes + loops.loop_dst_stride) < 2**20
        and max(loops.loop_src_stride) < 2**40
        and max(left + right) <= 0xFF
    ):
        AXES_FIT.broken(core, f"the sizes are {sizes}")
        return
    if item == 8 and (config.is_nearest_value_mode or constant_value):
        WIDE_PADDING.broken(core, f"src is {src.dtype}")
    shared_padding = {config.loop_lp_size, config.loop_rp_size} - {0, _UNSET}
    if item == 8 and shared_padding and len(sizes) < _MOST_AXES:
        SHARED_PADDING.broken(core, f"src is {src.dtype}")
    padded = [sum(parts) for parts in zip(left, sizes, right, strict=True)]
    target, source = (
        _runs(padded, loops.loop_dst_stride, item),
        _runs(sizes, loops.loop_src_stride, item),
    )
    if target.overlap(item):
        NO_OVERLAP.broken(core, f"its strides are {loops.loop_dst_stride} for sizes {padded}")
    writes = (region(core, dst, "dst", target.length, target.dims, write=True),)
    reads = (region(core, src, "src", source.length, source.dims),)
    bits = None if config.is_nearest_value_mode else bits_of(constant_value, src.dtype)
    args = list(zip(left, right, strict=True))[::-1], bits
    issue_transfer(core, _GATHER, Pipe.MTE2, dst, src, writes, reads, args)


@_INVALIDATE
def nd_dma_dci() -> None:
    """Drop the cache through which these copies read GM. The model's copies have no such cache."""
    _INVALIDATE.enter().state(_Cache).dropped = True


cpp_struct(
    NdDmaConfig,
    """struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = 0xffff, loopRpSize = 0xffff;
    bool ascOptimize = false => _;
}""",
)
cpp_struct(
    NdDmaLoopInfo,
    """<uint8_t dim> struct MultiCopyLoopInfo {
    uint64_t loopSrcStride[dim];
    uint32_t loopDstStride[dim];
    uint32_t loopSize[dim];
    uint8_t loopLpSize[dim];
    uint8_t loopRpSize[dim];
}""",
)
cpp_struct(
    SimpleNamespace,
    """<T, uint8_t dim> struct MultiCopyParams {
    MultiCopyLoopInfo<dim> loopInfo;
    T constantValue;
}""",
)
cpp_text("""
using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim> using NdDmaLoopInfo = MultiCopyLoopInfo<dim>;
template <class T, uint8_t dim> using NdDmaParams = MultiCopyParams<T, dim>;
inline constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;""")
cpp(
    _COPY,
    """
    <T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
        void DataCopy(Local<T> dst, Global<T> src, const MultiCopyParams<T, dim>& params)
        => (dst, src, params.loop_info, params.constant_value, config);
    """,
)
cpp(_INVALIDATE, "void NdDmaDci();")
