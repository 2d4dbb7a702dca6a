"""Pads the rows of a matrix to whole blocks, and takes the padding off again."""

import math
from collections.abc import Sequence

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Rule, everywhere
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.values import convert
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.rules import INT16S, INT32S
from ascendkit.library.bindings import Fields, host, includes, overloads, struct, tiling_struct
from ascendkit.library.calls import WHOLE_BLOCK_ROWS, Call, library_api
from ascendkit.library.expressions import Lanes
from ascendkit.library.layouts import FRACTAL, divide, rearrange, relayout
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly, in_registers

PADS_TO_A_BLOCK = Rule(
    "The padding must end at the row's next 32-byte boundary, or before it if the row is stored "
    "in whole blocks already; such a row takes none on the left",
    consequence="The padding lands on other elements",
)
WITHIN_LAST_BLOCK = Rule(
    "The elements that are replaced or dropped must lie within each row's last block",
    consequence="The library reaches only into that block",
    fix="make the rows no longer than the data, rounded up to 32 bytes",
)
_TYPES = everywhere(*rules.FLOATS, *INT16S, *INT32S)
_TWO_TILES = 2 * FRACTAL * BLOCK_BYTES


def _widened(index: Lanes, width: int, left: int, pitch: int) -> tuple[Lanes, Lanes]:
    row, column = divide(index, pitch)
    column = column - left
    return row * width + column, column.at_most((width - 1) - column)


def _overwritten(index: Lanes, pitch: int, first: int, count: int) -> tuple[Lanes, Lanes]:
    column = divide(index, pitch)[1]
    return index, ((first - 1) - column).at_least(column - (first + count))


def _check_rest(call: Call, src: LocalTensor, width: int, length: int) -> None:
    inside = (width - length) * src.dtype.itemsize <= BLOCK_BYTES
    call.check(inside, WITHIN_LAST_BLOCK, f"{length} elements of {width} are kept")


@library_api(
    "pad",
    "pad",
    "pad/pad/pad_base_impl.h",
    _TYPES,
    (PADS_TO_A_BLOCK, WITHIN_LAST_BLOCK, WHOLE_BLOCK_ROWS, *SCRATCH_RULES),
)
def pad(
    dst: LocalTensor,
    src: LocalTensor,
    params: Fields,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
) -> None:
    """Put `padValue` on both sides of packed rows, or into the unused end of padded rows."""
    call = Call(dst=dst, src=src)
    call.alike("dst", "src")
    rows, width, length = tiling.src_height, tiling.src_width, tiling.src_ori_width
    left, right, fill = params.left_pad, params.right_pad, convert(params.pad_value, src.dtype)
    pitch = round_up(width, BLOCK_BYTES // src.dtype.itemsize)
    call.rows(rows, pitch, length, src.dtype)
    fits = not left and length + right <= width if pitch == width else left + width + right == pitch
    call.check(fits, PADS_TO_A_BLOCK, f"got {left} and {right} around {length} elements")
    counts = rows * pitch, rows * width
    if pitch == width:
        _check_rest(call, src, width, length)
        rearrange(call, dst, src, counts, _overwritten, pitch, length, right, fill=fill)
        return
    if not in_registers():
        call.claim(
            temp_buffer, exactly(max(tiling.tmp_buffer1_block_num, 1) * _TWO_TILES), counts[1]
        )
    rearrange(call, dst, src, counts, _widened, width, left, pitch, fill=fill)


@library_api(
    "unpad", "pad", "pad/pad/pad_v220_impl.h", _TYPES, (WITHIN_LAST_BLOCK, WHOLE_BLOCK_ROWS)
)
def unpad(dst: LocalTensor, src: LocalTensor, params: Fields, tiling: Fields) -> None:
    """Drop `rightPad` elements from each row's end, and pack the rest. `leftPad` is ignored."""
    call = Call(dst=dst, src=src)
    call.alike("dst", "src")
    rows, width, length = tiling.src_height, tiling.src_width, tiling.src_width - params.right_pad
    call.rows(rows, width, length, src.dtype)
    _check_rest(call, src, width, length)
    relayout(call, dst, (("m", rows), ("n", length)), src, (("m", rows), ("n", width)))


def _need(shape: Sequence[int]) -> Need:
    return Need(_TWO_TILES, round_up(math.prod(shape), FRACTAL) * 2 * BLOCK_BYTES)


def _tiling(shape: Sequence[int], length: int, space: int) -> Fields:
    """The loop counts that only the vendor's own sequence reads are left at zero."""
    tiles = space // _TWO_TILES
    return Fields(
        src_height=shape[0], src_width=shape[1], src_ori_width=length, tmp_buffer1_block_num=tiles
    )


_TILES = (
    "tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling widthFractal widthFractalTail"
)
tiling_struct("UnPadTiling", f"srcHeight srcWidth {_TILES}")
tiling_struct(
    "PadTiling",
    f"""srcHeight srcWidth srcOriWidth widthWithoutLastBlock blocksPerRow heightTiling heightFractal
    heightFractalTail mainLoopOffset tailBlockOffset {_TILES} widthFractalTailAlingned brcbTiling
    brcbFractal brcbFractalTail maxRepeatTimes brcbTilingRepeatTimes brcbTilingRepeatTimesTail
    brcbFractalTailRepeatTimes brcbFractalTailRepeatTimesTail reserved""",
)
struct(
    """struct PadParams { uint16_t leftPad, rightPad; int32_t padValue; PadParams(leftPad,
        rightPad, padValue); }""",
    "struct UnPadParams { uint16_t leftPad, rightPad; UnPadParams(leftPad, rightPad); }",
)
overloads(
    pad,
    """<T> void Pad(Local<T> dst, Local<T> src, const PadParams& params, TMP?,
        const PadTiling& split)
        => (dst, src, params, split, sharedTmpBuffer);""",
)
overloads(
    unpad,
    """<T> void UnPad(Local<T> dst, Local<T> src, const UnPadParams& params, TMP?,
        const UnPadTiling& split)
        => (dst, src, params, split);""",
)
host(
    _need,
    """void GetPadMaxMinTmpSize(Shape srcShape, uint32_t typeSize, LIMITS)
        => LIMITS(target(srcShape));""",
)
host(
    Need,
    """void GetUnPadMaxMinTmpSize(PLATFORM, Shape srcShape, uint32_t typeSize, LIMITS)
        => LIMITS(target());""",
)
host(
    _tiling,
    """
    void PadTilingFunc(Shape srcShape, Shape oriSrcShape, uint32_t stackBufferSize,
    uint32_t typeSize,
        Out<PadTiling> result) => fill(result, target(srcShape, oriSrcShape[1], stackBufferSize));
    void UnPadTilingFunc(Shape srcShape, uint32_t stackBufferSize, uint32_t typeSize,
        Out<UnPadTiling> result) => fill(result, target(srcShape, 0, stackBufferSize));
    """,
)
includes("pad", "pad")
