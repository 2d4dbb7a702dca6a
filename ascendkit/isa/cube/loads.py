"""load_data and load_data_with_transpose, which move whole fractals into L0A and L0B."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ascendkit.hardware.cube import FRACTAL_BYTES, FRACTAL_ROWS, Feature
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.copies.transfers import PATH_EXISTS, move, path_pipe
from ascendkit.isa.cube import image_loads
from ascendkit.isa.cube.build_cache import build_once
from ascendkit.isa.cube.checks import (
    MATCHING_TYPES,
    RIGHT_MEMORY,
    Fields,
    expect,
    field_range,
    lies_in,
    needs,
    same_type,
)
from ascendkit.isa.cube.layouts import nz_to_transposed_nz, transpose_squares
from ascendkit.isa.cube.moves import NO_OVERLAP, Move, Runs, build_move, rearrangement
from ascendkit.isa.cube.params import (
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
    LoadData3DParamsV2,
)
from ascendkit.isa.declarations import Api, Rule, everywhere, not_modelled
from ascendkit.isa.dtypes import (
    bfloat16,
    float16,
    float32,
    int8,
    int16,
    int32,
    uint8,
    uint16,
    uint32,
)
from ascendkit.isa.memory.operands import OPERAND_RULES, Tensor
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Array

START_INDEX = field_range("start_index", 0, 65535)
REPEAT_TIMES = field_range("repeat_times", 0, 255)
_LINE = (
    START_INDEX,
    REPEAT_TIMES,
    field_range("src_stride", 0, 65535),
    field_range("dst_gap", 0, 65535),
    field_range("addr_mode", 0, 1),
)
LINE_FIELDS = Fields(*_LINE, "if_transpose")
BLOCK_FIELDS = Fields(
    field_range("m_step", 0, 255),
    field_range("k_step", 0, 255),
    field_range("m_start_position", 0, 65535),
    field_range("k_start_position", 0, 65535),
    _LINE[2],
    field_range("dst_stride", 0, 65535),
    "if_transpose",
)
SQUARE_FIELDS = Fields(*_LINE, field_range("dst_frac_gap", 0, 65535))
SPLIT_SQUARE_FIELDS = Fields(*SQUARE_FIELDS.ranges, field_range("src_frac_gap", 0, 65535))

TRANSPOSES_16_BITS = Rule(
    "`LoadData2DParams` can transpose only 16-bit data that comes from L1",
    consequence="The fractals are not transposed as matrices of their own type",
    fix="use load_data_with_transpose, LoadData3DParamsV2 or LoadData2DParamsV2",
)
WHOLE_SQUARES = Rule(
    "A transposing `LoadData2DParamsV2` needs an even `m_step` for 8-bit data and an even "
    "`k_step` for 32-bit data, and its source must be L1",
    consequence="The device transposes squares of two fractals, so the result is undefined",
    fix="round the step up, and leave room for the extra fractal",
)

_SHARED_RULES = (NO_OVERLAP, PATH_EXISTS, RIGHT_MEMORY, MATCHING_TYPES, *OPERAND_RULES)
_TYPES = (int8, uint8, float16, bfloat16, int32, uint32, float32)
_LOAD_DATA = Api(
    "load_data",
    "cube/load_data",
    pipes=(Pipe.MTE1, Pipe.MTE2),
    dtypes=everywhere(*_TYPES, int16, uint16),
    constraints=(
        *dict.fromkeys(LINE_FIELDS.ranges + BLOCK_FIELDS.ranges),
        *(TRANSPOSES_16_BITS, WHOLE_SQUARES, *image_loads.RULES, *_SHARED_RULES),
    ),
)
_LOAD_TRANSPOSED = Api(
    "load_data_with_transpose",
    "cube/load_data_with_transpose",
    pipes=(Pipe.MTE1,),
    dtypes=everywhere(*_TYPES),
    constraints=(*SPLIT_SQUARE_FIELDS.ranges, *_SHARED_RULES),
)
_L0 = (Space.L0A, Space.L0B)
_L0_OR_L1 = (*_L0, Space.L1)


def _line(dst: Array, src: Array, backwards: int, c0: int) -> None:
    """`c0` is 0 unless each square is to be transposed."""
    src = src[::-1] if backwards else src
    if c0:
        transpose_squares(dst, src, c0)
    else:
        dst[...] = src


LOAD_LINE = rearrangement("load_data", _line)
LOAD_BLOCK = rearrangement("load_data", move)
LOAD_TRANSPOSED_BLOCK = rearrangement("load_data", nz_to_transposed_nz)
LOAD_SQUARES = rearrangement("load_data_with_transpose", _line)


@_LOAD_DATA
def load_data(dst: Tensor, src: Tensor, params: Any) -> None:
    """Move fractals from L1 into L0A or L0B. The type of `params` chooses the form.

    `LoadData2DParams` moves a line of fractals. A whole block takes `LoadData3DParamsV2` on 2201
    and `LoadData2DParamsV2` on 3510. The 2D forms can also fill L1 from GM, and on 2201 a line
    can go from GM straight into L0A or L0B.
    """
    core = _LOAD_DATA.enter()
    if type(params) not in _FORMS:
        expect(core, params, *_FORMS)
    if instruction := build_once(core, _load, (dst, src), params):
        core.issue(instruction)


@_LOAD_TRANSPOSED
def load_data_with_transpose(dst: Tensor, src: Tensor, params: Any) -> None:
    """Move a line of squares from L1 into L0A or L0B, transposing each.

    A square is one fractal of 16-bit data, two stacked fractals of 8-bit data (32 by 32), or two
    fractals of 32-bit data side by side (16 by 16). On 3510 the destination must be L0B.
    """
    core = _LOAD_TRANSPOSED.enter()
    expect(core, params, LoadData2dTransposeParams, LoadData2dTransposeParamsV2)
    if instruction := build_once(core, _load_squares, (dst, src), params):
        core.issue(instruction)


def _load(core: Core, params: Any, dst: Tensor, src: Tensor) -> Instruction | None:
    pipe = _route(core, dst, src, _L0_OR_L1)
    return None if pipe is None else _FORMS[type(params)](core, pipe, dst, src, params)


def _load_squares(core: Core, params: Any, dst: Tensor, src: Tensor) -> Instruction | None:
    pipe = _route(core, dst, src, _L0)
    if pipe is None or not lies_in(core, src, "src", (Space.L1,)):
        return None
    if dst.buffer.memory.space is Space.L0A:
        needs(core, Feature.TRANSPOSE_INTO_L0A)
    reader = SQUARE_FIELDS
    if type(params) is LoadData2dTransposeParamsV2:
        needs(core, Feature.FRACTAL_TRANSPOSE_LOAD)
        if src.dtype.itemsize == 4:
            not_modelled(core, "LoadData2dTransposeParamsV2 on 32-bit data", "use load_data")
        reader = SPLIT_SQUARE_FIELDS
    fields = reader.read(core, params)
    if not fields or not fields[1]:
        return None
    return build_move(core, pipe, dst, src, _squares(src.dtype.itemsize, *fields))


def _route(core: Core, dst: Tensor, src: Tensor, targets: tuple[Space, ...]) -> Pipe | None:
    pipe = path_pipe(core, dst, src)
    usable = (
        pipe is not None
        and lies_in(core, dst, "dst", targets)
        and lies_in(core, src, "src", (Space.L1, Space.GM))
        and core.api.accepts(core, src.dtype)
        and same_type(core, dst, src)
    )
    return pipe if usable else None


def _load_line(core: Core, pipe: Pipe, dst: Tensor, src: Tensor, params: Any) -> Instruction | None:
    fields = LINE_FIELDS.read(core, params)
    if not fields or not fields[1]:
        return None
    if fields[3] and fields[1] > 1 and pipe is Pipe.MTE1:
        needs(core, Feature.LOAD_GAP)
    if fields[5] and (src.dtype.itemsize != 2 or pipe is not Pipe.MTE1):
        TRANSPOSES_16_BITS.broken(core, f"src is {src.dtype} in {src.buffer.memory.space.name}")
        return None
    return build_move(core, pipe, dst, src, _fractal_line(src.dtype.itemsize, *fields))


def _load_block(
    core: Core, pipe: Pipe, dst: Tensor, src: Tensor, params: Any
) -> Instruction | None:
    needs(core, Feature.BLOCK_LOAD)
    fields = BLOCK_FIELDS.read(core, params)
    if not fields or not all(fields[:2]):
        return None
    block = _block(src.dtype.itemsize, *fields)
    if block is None or (fields[6] and pipe is not Pipe.MTE1):
        where = f"{src.dtype} in {src.buffer.memory.space.name}"
        WHOLE_SQUARES.broken(core, f"src is {where}, m_step is {fields[0]}, k_step is {fields[1]}")
        return None
    return build_move(core, pipe, dst, src, block)


def _lowest(start: int, count: int, stride: int, backwards: int) -> int:
    return start - (count - 1) * stride if backwards else start


@lru_cache(maxsize=1024)
def _fractal_line(
    itemsize: int, start: int, count: int, stride: int, gap: int, backwards: int, transpose: int
) -> Move:
    length = FRACTAL_BYTES // itemsize
    skip = _lowest(start, count, stride, backwards) * FRACTAL_BYTES
    return Move(
        LOAD_LINE,
        Runs(length, ((count, (1 + gap) * FRACTAL_BYTES),)),
        Runs(length, ((count, stride * FRACTAL_BYTES),), skip),
        (backwards, FRACTAL_ROWS if transpose else 0),
    )


@lru_cache(maxsize=1024)
def _block(
    itemsize: int,
    down: int,
    across: int,
    top: int,
    left: int,
    src_stride: int,
    dst_stride: int,
    transpose: int,
) -> Move | None:
    c0, length = BLOCK_BYTES // itemsize, FRACTAL_BYTES // itemsize
    skip = (left * src_stride + top) * FRACTAL_BYTES
    src = Runs(down * length, ((across, src_stride * FRACTAL_BYTES),), skip)
    if transpose:
        rows, columns = across * c0, down * FRACTAL_ROWS
        if rows % FRACTAL_ROWS or columns % c0:
            return None
        down, across = rows // FRACTAL_ROWS, columns // c0
    dst = Runs(down * length, ((across, dst_stride * FRACTAL_BYTES),))
    op, args = (LOAD_TRANSPOSED_BLOCK, (c0,)) if transpose else (LOAD_BLOCK, ())
    return Move(op, dst, src, args, dst.overlap(itemsize))


@lru_cache(maxsize=1024)
def _squares(
    itemsize: int,
    start: int,
    count: int,
    stride: int,
    gap: int,
    backwards: int,
    dst_inner_gap: int,
    src_inner_gap: int | None = None,
) -> Move:
    length, halves = FRACTAL_BYTES // itemsize, 1 if itemsize == 2 else 2
    unit = FRACTAL_BYTES * (halves if src_inner_gap is None else 1)
    src_dims = ((count, stride * unit), (halves, (1 + (src_inner_gap or 0)) * FRACTAL_BYTES))
    dst_dims = ((count, (1 + gap) * FRACTAL_BYTES), (halves, (1 + dst_inner_gap) * FRACTAL_BYTES))
    dst = Runs(length, dst_dims)
    src = Runs(length, src_dims, _lowest(start, count, stride, backwards) * unit)
    return Move(LOAD_SQUARES, dst, src, (backwards, BLOCK_BYTES // itemsize), dst.overlap(itemsize))


_FORMS: dict[type, Callable[[Core, Pipe, Tensor, Tensor, Any], Instruction | None]] = {
    LoadData2DParams: _load_line,
    LoadData2DParamsV2: _load_block,
    LoadData3DParamsV2: image_loads.load_image_block,
}
