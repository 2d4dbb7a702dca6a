"""Loop mode, in which each copy between GM and UB is repeated over two more axes."""

from dataclasses import dataclass
from enum import IntEnum

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.signatures import cpp, cpp_enum, cpp_struct
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Dims

LOOPS_FIT = Rule(
    "Both sizes and both strides in UB must be below 2^21, those strides multiples of 32, and the "
    "strides in GM below 2^40",
    consequence="The fields run into one another, so other bytes are moved",
    architectures=(ARCH_3510,),
)
TRIPS_APART = Rule(
    "The trips of a copy must not write the same bytes",
    consequence="The device writes them in no defined order, and gives no warning",
    fix="make each destination stride at least as long as what it steps over",
    architectures=(ARCH_3510,),
)
ALIGNED_IN_GM = Rule(
    "In loop mode, a copy should start on a multiple of 32 bytes in GM too",
    consequence="The API reference requires it, and does not say what happens otherwise",
    fix="put the copy in a loop instead",
    architectures=(ARCH_3510,),
    code="misaligned",
    severity="warning",
)
LOOPS_RESET = Rule(
    "Loop mode should be reset before the kernel ends",
    consequence="The setting can outlive the kernel and repeat the copies of the next one",
    fix="call @reset_loop_mode_para after the copy",
    architectures=(ARCH_3510,),
    severity="warning",
)
_SET, _RESET = (
    Api(
        f"{verb}_loop_mode_para",
        "copy/loop_mode",
        constraints=(LOOPS_FIT, TRIPS_APART, ALIGNED_IN_GM, LOOPS_RESET),
        architectures=(ARCH_3510,),
        migration="put the copy in a loop",
        decided_by="impl/basic_api/dav_3510/kernel_operator_data_copy_impl.h",
    )
    for verb in ("set", "reset")
)


class DataCopyMVType(IntEnum):
    """The direction of the copies that a loop mode applies to."""

    UB_TO_OUT = 0
    OUT_TO_UB = 1


@dataclass(slots=True)
class LoopModeParams:
    """An inner and an outer loop, with strides in bytes from the start of one trip to the next."""

    loop1_size: int = 0
    loop2_size: int = 0
    loop1_src_stride: int = 0
    loop1_dst_stride: int = 0
    loop2_src_stride: int = 0
    loop2_dst_stride: int = 0


class LoopModes(dict[Pipe, tuple[Dims, Dims]]):
    """For MTE2 and MTE3 of a Vector core, the outer axes of the destination and of the source."""


def _pipe(direction: DataCopyMVType) -> Pipe:
    return Pipe.MTE2 if direction is DataCopyMVType.OUT_TO_UB else Pipe.MTE3


def _warn_at_exit(core: Core, pipe: Pipe, loops: tuple[Dims, Dims]) -> None:
    site = core.site

    def check() -> None:
        if core.state(LoopModes).get(pipe) is loops:
            core.api, core.site = _SET, site
            LOOPS_RESET.broken(core, "the mode is still set when the kernel ends")

    core.at_exit.append(check)


@_SET
def set_loop_mode_para(params: LoopModeParams, direction: DataCopyMVType) -> None:
    """Repeat each later `data_copy` and `data_copy_pad` in this direction over two more axes."""
    core, pipe = _SET.enter(), _pipe(direction)
    dst = (params.loop2_size, params.loop2_dst_stride), (params.loop1_size, params.loop1_dst_stride)
    src = (params.loop2_size, params.loop2_src_stride), (params.loop1_size, params.loop1_src_stride)
    in_ub, in_gm = (dst, src) if pipe is Pipe.MTE2 else (src, dst)
    if any(max(axis) >= 2**21 or axis[1] % BLOCK_BYTES for axis in in_ub) or any(
        stride >= 2**40 for _, stride in in_gm
    ):
        LOOPS_FIT.broken(core, f"the sizes and strides are {in_ub} in UB and {in_gm} in GM")
    elif core.kind is CoreKind.AIV:
        loops = core.state(LoopModes)[pipe] = dst, src
        _warn_at_exit(core, pipe, loops)


@_RESET
def reset_loop_mode_para(direction: DataCopyMVType) -> None:
    """Make the copies in this direction run once again."""
    _RESET.enter().state(LoopModes).pop(_pipe(direction), None)


cpp_enum(DataCopyMVType, "enum class DataCopyMVType : uint8_t")
cpp_struct(
    LoopModeParams,
    """struct LoopModeParams {
    uint32_t loop1Size = 0, loop2Size = 0;
    uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
    LoopModeParams(loop1Size, loop2Size, loop1SrcStride, loop1DstStride, loop2SrcStride,
        loop2DstStride);
}""",
)
cpp(_SET, "void SetLoopModePara(const LoopModeParams& loopParams, DataCopyMVType type);")
cpp(_RESET, "void ResetLoopModePara(DataCopyMVType type);")
