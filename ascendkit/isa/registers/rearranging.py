"""Instructions that move lanes within and between registers."""

from functools import cache

import numpy as np

from ascendkit.hardware.registers import ACROSS, MASKING, REGISTER_BYTES
from ascendkit.isa.declarations import SUPPORTED_TYPE, Api, Rule
from ascendkit.isa.dtypes import DataType, uint8, uint16, uint32
from ascendkit.isa.registers import masks
from ascendkit.isa.registers.declaring import (
    ANY,
    declare,
    instruction,
    refuse,
    require,
    require_pair,
)
from ascendkit.isa.registers.enums import GatherMaskMode, HighLowPart
from ascendkit.isa.registers.forms import MASK, Form, live_lanes, moving, raw, typed
from ascendkit.isa.registers.function import running
from ascendkit.isa.registers.types import FLOATS, INTEGERS, STORED, sized
from ascendkit.machine.memory import Array

TWO_RESULTS = Rule(
    "The two destinations must be different registers",
    consequence="One of the results is lost",
)
STORE_FOLLOWS = Rule(
    "A `Squeeze` with `STORE_REG` and a `StoreUnAlign` without a length must take turns",
    consequence="The store has the wrong length, or the core hangs",
)

_COUNTED = sized(INTEGERS, 1, 2, 4)
_SQUEEZED = (*_COUNTED, *FLOATS)
_PACKS = [(wide, DataType(f"uint{4 * wide.itemsize}")) for wide in sized(INTEGERS, 2, 4, 8)]
_UNPACKS = [
    (narrow, DataType(f"{'u' * narrow.is_unsigned()}int{16 * narrow.itemsize}"))
    for narrow in _COUNTED
]

_PAGE = "rearranging"
_INTERLEAVE = instruction("interleave", _PAGE, "vec_duplicate", STORED, (TWO_RESULTS,))
_DE_INTERLEAVE = instruction("de_interleave", _PAGE, "vec_duplicate", STORED, (TWO_RESULTS,))
_PACK = instruction("pack", _PAGE, "pack", [wide for wide, _ in _PACKS])
_UNPACK = instruction("un_pack", _PAGE, "pack", _COUNTED)
_SQUEEZE = instruction("squeeze", _PAGE, "gather_mask", _SQUEEZED, (STORE_FOLLOWS,))
_UNSQUEEZE = instruction("unsqueeze", _PAGE, "gather_mask", _COUNTED)


@cache
def _weaving(api: Api, dtype: DataType, width: int) -> Form:
    """A `width` of 0 stands for masks, whose bits move in groups of a lane."""
    require(dtype, STORED, width)
    if dtype.itemsize == 8 and width < 2:
        refuse(SUPPORTED_TYPE, f"it takes {dtype} only in a pair of registers")
    operand = raw(dtype.itemsize, width) if width else MASK
    group = 1 if width else dtype.itemsize

    def kernel(first: Array, second: Array, *sources: Array) -> None:
        runs = len(first)
        lanes = [source.reshape(runs, -1, group) for source in sources]
        if api is _INTERLEAVE:
            both = np.stack(lanes, axis=2).reshape(runs, 2, -1)
        else:
            pairs = np.concatenate(lanes, axis=1).reshape(runs, -1, 2, group)
            both = pairs.swapaxes(1, 2).reshape(runs, 2, -1)
        first[...], second[...] = both[:, 0], both[:, 1]

    cost = ACROSS.times(width) if width else MASKING._replace(paired=False)
    return moving(api, kernel, (operand, operand), (operand, operand), cost)


def _weave(api: Api, dtype: DataType, width: int, registers: tuple[int, ...]) -> None:
    core, function = running(api)
    if registers[0] == registers[1]:
        TWO_RESULTS.broken(core, "they are the same")
    function.record(core, _weaving(api, dtype, width), registers[:2], registers[2:])


@_INTERLEAVE
def interleave(dtype: DataType, width: int, *registers: int) -> None:
    """Take lanes from the two sources in turn. Half go to `dst0`, and the rest to `dst1`."""
    _weave(_INTERLEAVE, dtype, width, registers)


@_DE_INTERLEAVE
def de_interleave(dtype: DataType, width: int, *registers: int) -> None:
    """Put the even lanes of both sources in `dst0`, and the odd ones in `dst1`."""
    _weave(_DE_INTERLEAVE, dtype, width, registers)


@cache
def _resizing(
    api: Api, result: DataType, widths: tuple[int, int], source: DataType, part: HighLowPart
) -> Form:
    require_pair((source, result), _PACKS if api is _PACK else _UNPACKS)
    dst_operand, src_operand = typed(result, widths[0]), typed(source, widths[1])
    lanes = min(dst_operand.lanes, src_operand.lanes)
    if part is HighLowPart.HIGHEST and 2 in widths:
        refuse(SUPPORTED_TYPE, "a pair of registers has only the part LOWEST")
    half = np.s_[:, part * lanes : (part + 1) * lanes]

    def kernel(dst: Array, src: Array) -> None:
        if api is _PACK:
            dst[...] = 0
            dst[half] = src
        else:
            dst[...] = src[half]

    return moving(api, kernel, (dst_operand,), (src_operand,), ACROSS)


@_PACK
def pack(
    result: DataType, rows: int, source: DataType, width: int, part: HighLowPart, dst: int, src: int
) -> None:
    """Put the low half of each lane, or every other bit of a mask, in one half of `dst`."""
    core, function = running(_PACK)
    function.record(core, _resizing(_PACK, result, (rows, width), source, part), (dst,), (src,))


@_UNPACK
def un_pack(
    result: DataType, rows: int, source: DataType, width: int, part: HighLowPart, dst: int, src: int
) -> None:
    """Widen the lanes, or the bits of a mask, from one half of `src`."""
    core, function = running(_UNPACK)
    function.record(core, _resizing(_UNPACK, result, (rows, width), source, part), (dst,), (src,))


@cache
def _squeezing(dtype: DataType) -> Form:
    require(dtype, _SQUEEZED)
    operand = raw(dtype.itemsize)

    def kernel(dst: Array, src: Array, mask: Array) -> None:
        live = live_lanes(mask, operand.lanes)
        dst[...] = 0
        dst[np.arange(operand.lanes) < live.sum(axis=1, keepdims=True)] = src[live]

    cost = ACROSS._replace(interval=5)
    return moving(_SQUEEZE, kernel, (operand,), (operand, MASK), cost, controls=1, masked=1)


@_SQUEEZE
def squeeze(
    dtype: DataType, width: int, store: GatherMaskMode, dst: int, src: int, mask: int
) -> None:
    """Move the lanes that the mask selects to the front, and set the rest to 0.

    With `STORE_REG`, the next `StoreUnAlign` stores just those lanes, at the byte offset in the
    address register AR, and adds their size to it.
    """
    core, function = running(_SQUEEZE)
    if store is GatherMaskMode.STORE_REG:
        if function.squeezed is not None:
            STORE_FOLLOWS.broken(core, "the last one has not been stored")
        function.squeezed = function.mask(core, mask)[:: dtype.itemsize].count(1) * dtype.itemsize
    function.record(core, _squeezing(dtype), (dst,), (src, mask))


@cache
def _unsqueezing(dtype: DataType) -> Form:
    require(dtype, _COUNTED)
    operand = raw(dtype.itemsize)

    def kernel(dst: Array, mask: Array) -> None:
        live = live_lanes(mask, operand.lanes)
        dst[...] = live.cumsum(axis=1) - live

    def flow(dst: Array, mask: Array, _: object) -> None:
        dst[:, 0] = 0
        dst[:, 1:] = np.maximum.accumulate(mask[:, :: dtype.itemsize], axis=1)[:, :-1]

    return Form(_UNSQUEEZE, (operand,), (MASK,), ACROSS._replace(interval=4), kernel, flow)


@_UNSQUEEZE
def unsqueeze(dtype: DataType, width: int, dst: int, mask: int) -> None:
    """Give each lane the number of lanes before it that the mask selects."""
    core, function = running(_UNSQUEEZE)
    function.record(core, _unsqueezing(dtype), (dst,), (mask,))


@cache
def permuting(api: Api, dtype: DataType, index: DataType) -> Form:
    """The `Gather` whose source is a register."""
    require(dtype, sized(STORED, 1, 2, 4))
    require(index, sized((uint8, uint16, uint32), dtype.itemsize))
    operand = raw(dtype.itemsize)

    def kernel(dst: Array, src: Array, lanes: Array) -> None:
        wrapped = lanes.astype(np.intp) % (REGISTER_BYTES // dtype.itemsize)
        dst[...] = np.take_along_axis(src, wrapped, axis=1)

    cost = ACROSS._replace(interval=4)
    return moving(api, kernel, (operand,), (operand, operand), cost, controls=1)


for _api, _name in ((_INTERLEAVE, "Interleave"), (_DE_INTERLEAVE, "DeInterleave")):
    declare(
        _api,
        f"""<{ANY}, U> void {_name}(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1)
            => (@U, #dstReg0, #dstReg1, #srcReg0, #srcReg1);""",
    )
    declare(
        _api,
        f"""<T> void {_name}(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1)
            => (T, 0, #dst0, #dst1, #src0, #src1);""",
        also=f"Mask{_name}",
    )
for _api, _name in ((_PACK, "Pack"), (_UNPACK, "UnPack")):
    declare(
        _api,
        f"""<{ANY}, U = DefaultType, HighLowPart part = HighLowPart::LOWEST, S, V>
            void {_name}(S& dstReg, V& srcReg) => (@S, @V, part, #dstReg, #srcReg);""",
    )
    masks.declare_resizing(_api, _name, packs=_api is _PACK)
declare(
    _SQUEEZE,
    f"""<{ANY}, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, U>
        void Squeeze(U& dstReg, U& srcReg, MaskReg& mask)
        => (@U, store, #dstReg, #srcReg, #mask);""",
    also="GatherMask",
)
declare(
    _UNSQUEEZE,
    f"<{ANY}, U> void Unsqueeze(U& dstReg, MaskReg& mask) => (@U, #dstReg, #mask);",
    also="PrefixSum",
)
