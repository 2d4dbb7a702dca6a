"""`asc.adv.quant`: from floats to int8."""

from dataclasses import dataclass
from operator import index
from typing import Any

from ascendkit.hardware.units import REPEAT_BYTES, Pipe
from ascendkit.isa.declarations import Api, everywhere
from ascendkit.isa.dtypes import float16, int8
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.arithmetic import adds, muls
from ascendkit.isa.vector.casts import cast
from ascendkit.library.scratch import ROOM_FOR_TEMPORARIES, scratch, step

_QUANT = Api(
    "adv.quant",
    "adv/quant",
    pipes=(Pipe.V,),
    dtypes=everywhere(*rules.FLOATS),
    constraints=(rules.COUNT, ROOM_FOR_TEMPORARIES, *rules.TENSOR_RULES),
)


@Api("adv.QuantConfig", "adv/quant")
@dataclass(slots=True)
class QuantConfig:
    """Sizes that are known at compile time. A `calc_count` other than 0 replaces `count`."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


@_QUANT
def quant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: Any,
    offset: Any,
    count: Any = None,
    temp_buffer: Any = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
) -> None:
    """Store `src * scale + offset`, rounded to the nearest int8, for `count` elements or all.

    The arithmetic is done in float16, and what is out of range saturates.
    """
    core = _QUANT.enter()
    if isinstance(scale, Tensor) or isinstance(offset, Tensor):
        core.stop(
            "unsupported", "adv.quant with a scale or offset for each channel is not modelled"
        )
    if not (
        rules.admitted(core, ("src", "dst"), (src, dst), alike=1)
        and rules.has_type(core, dst, "dst", int8)
    ):
        return
    count = index((config and config.calc_count) or (src.get_size() if count is None else count))
    if not rules.COUNT.holds(core, count):
        return
    halves = scratch(core, temp_buffer, REPEAT_BYTES, float16)
    piece = halves.size // REPEAT_BYTES * REPEAT_BYTES // float16.itemsize
    for start in range(0, count, piece):
        source, lanes = src[start:], min(piece, count - start)
        if source.dtype is not float16:
            step(core, cast, halves, source, RoundMode.CAST_NONE, lanes)
            source = halves
        step(core, muls, halves, source, scale, lanes)
        step(core, adds, halves, halves, offset, lanes)
        step(core, cast, dst[start:], halves, RoundMode.CAST_RINT, lanes)
