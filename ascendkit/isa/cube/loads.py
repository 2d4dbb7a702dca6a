"""load_data and load_data_with_transpose, which move whole fractals into L0A and L0B."""

from collections.abc import Callable
from functools import lru_cache

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.cube import FRACTAL_BYTES, FRACTAL_ROWS, Feature
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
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
    takes,
)
from ascendkit.isa.cube.image_registers import ImageRegisters
from ascendkit.isa.cube.layouts import nz_to_transposed_nz, transpose_squares
from ascendkit.isa.cube.mmad import DECIDED_BY, MX_TYPES, scales_of
from ascendkit.isa.cube.moves import NO_OVERLAP, Move, Runs, build_move, on_nibbles, rearrangement
from ascendkit.isa.cube.params import (
    LoadData2DMxParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
)
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import (
    FLOAT4,
    FLOAT8,
    DataType,
    bfloat16,
    float8_e8m0fnu,
    float16,
    float32,
    int4,
    int8,
    int16,
    int32,
    uint8,
    uint16,
    uint32,
)
from ascendkit.isa.memory.operands import OPERAND_RULES, Tensor, region, space_of
from ascendkit.isa.signatures import cpp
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
SCALE_FIELDS = Fields(
    field_range("x_step", 0, 255),
    field_range("y_step", 0, 255),
    field_range("x_start_position", 0, 65535),
    field_range("y_start_position", 0, 65535),
    *BLOCK_FIELDS.ranges[-2:],
)

TRANSPOSES_16_BITS = Rule(
    "`LoadData2DParams` can transpose only 16-bit data that comes from L1",
    consequence="The fractals are not transposed as matrices of their own type",
    fix="use load_data_with_transpose, LoadData3DParamsV2 or LoadData2DParamsV2",
)
WHOLE_SQUARES = Rule(
    "A transposing `LoadData2DParamsV2` needs an `m_step` that is a multiple of 4 for 4-bit "
    "data and even for 8-bit data, an even `k_step` for 32-bit data, and a source in L1",
    consequence="The device transposes squares of several fractals, so the result is undefined",
    fix="round the step up, and leave room for the extra fractal",
)

AS_WRITTEN = Rule(
    "`addr_mode` should be 0 except in `load_data` from GM to L1 on 2201. On 3510, "
    "`LoadData2DParams` should have no `dst_gap`, a `src_stride` of 1 from GM, and a `start_index` "
    "of 0 unless `src_stride` is 1 and nothing is transposed into L0B",
    consequence="The library does not read these fields as the vendor's page says, and the model "
    "follows the library: it ignores `addr_mode`, and on 3510 it counts `start_index` in strides",
    fix="slice src to where the load starts, or on 3510 use LoadData2DParamsV2",
    severity="warning",
)

_SHARED_RULES = (AS_WRITTEN, NO_OVERLAP, PATH_EXISTS, RIGHT_MEMORY, MATCHING_TYPES, *OPERAND_RULES)
_TYPES = (int8, uint8, float16, bfloat16, int32, uint32, float32)
_LINE_TYPES = {ARCH_2201: (*_TYPES, int16, uint16, int4), ARCH_3510: (*_TYPES, int16, uint16)}
_BLOCK_TYPES = {ARCH_3510: (*_TYPES, *FLOAT8, *FLOAT4)}
_LOAD_DATA = Api(
    "load_data",
    "cube/load_data",
    pipes=(Pipe.MTE1, Pipe.MTE2),
    dtypes={**_LINE_TYPES, ARCH_3510: (*_BLOCK_TYPES[ARCH_3510], int16, uint16)},
    constraints=(
        *dict.fromkeys(LINE_FIELDS.ranges + BLOCK_FIELDS.ranges),
        *(TRANSPOSES_16_BITS, WHOLE_SQUARES, *image_loads.RULES, *_SHARED_RULES),
    ),
    decided_by=DECIDED_BY,
)
_LOAD_TRANSPOSED = Api(
    "load_data_with_transpose",
    "cube/load_data_with_transpose",
    pipes=(Pipe.MTE1,),
    dtypes={ARCH_2201: (*_TYPES, int4), ARCH_3510: _TYPES},
    constraints=(*SPLIT_SQUARE_FIELDS.ranges, *_SHARED_RULES),
    decided_by=DECIDED_BY,
)
_LOAD_MX = Api(
    "load_data_mx",
    "cube/mx",
    pipes=(Pipe.MTE1,),
    dtypes={ARCH_3510: MX_TYPES},
    constraints=(*SCALE_FIELDS.ranges, WHOLE_SQUARES, *_SHARED_RULES[1:]),
    architectures=(ARCH_3510,),
    migration=ARCH_2201.cube.lacks[Feature.MX],
    decided_by=DECIDED_BY,
)
_LOAD_WITH_STRIDE = Api(
    "load_data_with_stride",
    "cube/image_registers",
    pipes=(Pipe.MTE1,),
    dtypes={ARCH_3510: image_loads.TYPES[ARCH_3510]},
    constraints=(*image_loads.RULES, *_SHARED_RULES[1:]),
    architectures=(ARCH_3510,),
    migration="use @load_data, whose result has no gaps on this architecture",
    decided_by=DECIDED_BY,
)
_L1 = (Space.L1,)
_L0 = (Space.L0A, Space.L0B)
_L0_OR_L1 = (*_L0, Space.L1)
_ImageParams = LoadData3DParamsV2 | LoadData3DParamsV2Pro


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
_BY_PACKING = {op: (op, on_nibbles(op)) for op in (LOAD_TRANSPOSED_BLOCK, LOAD_SQUARES)}


@_LOAD_DATA
def load_data(
    dst: Tensor, src: Tensor, params: LoadData2DParams | LoadData2DParamsV2 | _ImageParams
) -> None:
    """Move fractals from L1 into L0A or L0B. The type of `params` chooses the form.

    `LoadData2DParams` moves a line of fractals. A whole block takes `LoadData3DParamsV2`, or on
    3510 `LoadData2DParamsV2`. The 2D forms can also fill L1 from GM, and on 2201 a line can go
    from GM straight into L0A or L0B.
    """
    core = _LOAD_DATA.enter()
    if type(params) in _FORMS:
        if instruction := build_once(core, _load, (dst, src), params):
            core.issue(instruction)
    elif isinstance(params, _ImageParams):
        _load_image(core, dst, src, params)
    else:
        expect(core, params, *_FORMS, LoadData3DParamsV2, LoadData3DParamsV2Pro)


@_LOAD_WITH_STRIDE
def load_data_with_stride(
    dst: Tensor, src: Tensor, params: LoadData3DParamsV2, image: bool = True, padding: bool = True
) -> None:
    """The 3D form of `load_data`, with the `dst_stride` of `set_load_data_repeat_with_stride`."""
    _load_image(_LOAD_WITH_STRIDE.enter(), dst, src, params, image, padding)


def _load_image(
    core: Core,
    dst: Tensor,
    src: Tensor,
    params: _ImageParams,
    sets_image: bool = True,
    sets_padding: bool = True,
) -> None:
    registers = core.state(ImageRegisters)
    if isinstance(params, LoadData3DParamsV2):
        space_of(src, "src")
        registers.take(params, src.dtype, sets_image, sets_padding, core.api is _LOAD_DATA)
    if instruction := build_once(core, _image_block, (dst, src), params, registers.settings):
        core.issue(instruction)


def _image_block(core: Core, params: _ImageParams, dst: Tensor, src: Tensor) -> Instruction | None:
    pipe = _route(core, dst, src, _L0)
    return None if pipe is None else image_loads.load_image_block(core, pipe, dst, src, params)


@_LOAD_MX
def load_data_mx(
    dst: Tensor,
    src: Tensor,
    src_mx: Tensor,
    params: LoadData2DParamsV2,
    mx_params: LoadData2DMxParams,
) -> None:
    """Move a block from L1 into L0A or L0B, and its MX scales into a hidden buffer beside it."""
    core = _LOAD_MX.enter()
    if block := build_once(core, _load, (dst, src), params, _LOAD_MX):
        core.issue(block)
    if scales := build_once(core, _load_scales, (dst, src_mx), mx_params):
        core.issue(scales)


def _load_scales(core: Core, params: object, dst: Tensor, src: Tensor) -> Instruction | None:
    usable = (
        core.kind is CoreKind.AIC
        and lies_in(core, dst, "dst", _L0)
        and lies_in(core, src, "src_mx", (Space.L1,))
        and (src.dtype is float8_e8m0fnu or MATCHING_TYPES.broken(core, f"src_mx is {src.dtype}"))
    )
    fields = SCALE_FIELDS.read(core, params) if usable else None
    if not fields or not all(fields[:2]):
        return None
    rows, (length, top, left, src_stride, dst_stride) = fields[0], fields[1:]
    if rows > 1 and dst_stride < length:
        NO_OVERLAP.broken(core, f"y_step is {length} and dst_stride is {dst_stride}")
    size, skip = length * BLOCK_BYTES, (top * src_stride + left) * BLOCK_BYTES
    dims = ((rows, dst_stride * BLOCK_BYTES),)
    written = region(core, scales_of(core, dst), "the scales", size, dims, write=True, alignment=1)
    dims = ((rows, src_stride * BLOCK_BYTES),)
    read = region(core, src, "src_mx", size, dims, skip=skip, dtype=uint8.numpy)
    return Instruction(LOAD_BLOCK, Pipe.MTE1, (written,), (read,))


@_LOAD_TRANSPOSED
def load_data_with_transpose(
    dst: Tensor, src: Tensor, params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2
) -> None:
    """Move a line of squares from L1 into L0A or L0B, transposing each.

    A square is one fractal of 16-bit data, two stacked fractals of 8-bit data (32 by 32), four of
    int4, or two fractals of 32-bit data side by side (16 by 16). On 3510, and for int4, the
    destination must be L0B.
    """
    core = _LOAD_TRANSPOSED.enter()
    expect(core, params, LoadData2dTransposeParams, LoadData2dTransposeParamsV2)
    if instruction := build_once(core, _load_squares, (dst, src), params):
        core.issue(instruction)


def _load(core: Core, params: object, dst: Tensor, src: Tensor) -> Instruction | None:
    pipe = _route(core, dst, src, _L0_OR_L1)
    return None if pipe is None else _FORMS[type(params)](core, pipe, dst, src, params)


def _load_squares(core: Core, params: object, dst: Tensor, src: Tensor) -> Instruction | None:
    pipe = _route(core, dst, src, (Space.L0B,) if getattr(src, "dtype", None) is int4 else _L0)
    if pipe is None or not lies_in(core, src, "src", (Space.L1,)):
        return None
    if dst.buffer.memory.space is Space.L0A:
        needs(core, Feature.TRANSPOSE_INTO_L0A)
    reader = SQUARE_FIELDS
    if type(params) is LoadData2dTransposeParamsV2:
        needs(core, Feature.FRACTAL_TRANSPOSE_LOAD)
        reader = SPLIT_SQUARE_FIELDS
    fields = reader.read(core, params)
    if not fields or not fields[1]:
        return None
    if fields[4]:
        AS_WRITTEN.broken(core, "addr_mode is 1")
    return build_move(core, pipe, dst, src, _squares(src.dtype, *fields[:4], *fields[5:]))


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


def _load_line(
    core: Core, pipe: Pipe, dst: Tensor, src: Tensor, params: object
) -> Instruction | None:
    fields = LINE_FIELDS.read(core, params) if takes(core, src.dtype, _LINE_TYPES) else None
    if not fields or not fields[1] or (src.dtype is int4 and not lies_in(core, src, "src", _L1)):
        return None
    start, count, stride, gap, backwards, transpose = fields
    if transpose and (src.dtype.itemsize != 2 or pipe is not Pipe.MTE1):
        TRANSPOSES_16_BITS.broken(core, f"src is {src.dtype} in {src.buffer.memory.space.name}")
        return None
    target, as_block = dst.buffer.memory.space, core.architecture.cube.loads_lines_as_blocks
    if backwards and (as_block or target is not Space.L1):
        AS_WRITTEN.broken(core, "addr_mode is 1")
        backwards = 0
    if as_block:
        first = 0 if transpose and target is Space.L0B else start * stride
        if first != start:
            AS_WRITTEN.broken(core, f"the load starts at fractal {first}, not {start}")
        if gap and count > 1:
            AS_WRITTEN.broken(core, f"dst_gap is {gap}, which the page says is ignored")
        if target is Space.L1 and stride != 1:
            AS_WRITTEN.broken(core, f"each step moves src_stride fractals, and that is {stride}")
            block = _block(src.dtype, stride % 256, count, 0, start, stride, gap + 1, False)
            return build_move(core, pipe, dst, src, block) if block and stride % 256 else None
        # An overrun would be an error, and kernels that ran clean before must keep running.
        room = (src.buffer.end - src.offset) // FRACTAL_BYTES
        if first + (count - 1) * stride < room:
            start = first
    line = _fractal_line(src.dtype.itemsize, start, count, stride, gap, backwards, transpose)
    return build_move(core, pipe, dst, src, line)


def _load_block(
    core: Core, pipe: Pipe, dst: Tensor, src: Tensor, params: object
) -> Instruction | None:
    needs(core, Feature.BLOCK_LOAD)
    fields = BLOCK_FIELDS.read(core, params) if takes(core, src.dtype, _BLOCK_TYPES) else None
    if not fields or not all(fields[:2]):
        return None
    block = _block(src.dtype, *fields)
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
    dtype: DataType,
    down: int,
    across: int,
    top: int,
    left: int,
    src_stride: int,
    dst_stride: int,
    transpose: int,
) -> Move | None:
    c0, length = dtype.count_in(BLOCK_BYTES), FRACTAL_BYTES // dtype.itemsize
    skip = (left * src_stride + top) * FRACTAL_BYTES
    src = Runs(down * length, ((across, src_stride * FRACTAL_BYTES),), skip)
    if transpose:
        rows, columns = across * c0, down * FRACTAL_ROWS
        if rows % FRACTAL_ROWS or columns % c0:
            return None
        down, across = rows // FRACTAL_ROWS, columns // c0
    dst = Runs(down * length, ((across, dst_stride * FRACTAL_BYTES),))
    op = _BY_PACKING[LOAD_TRANSPOSED_BLOCK][dtype.packing - 1] if transpose else LOAD_BLOCK
    return Move(op, dst, src, (c0,) if transpose else (), dst.overlap(dtype.itemsize))


@lru_cache(maxsize=1024)
def _squares(
    dtype: DataType,
    start: int,
    count: int,
    stride: int,
    gap: int,
    dst_inner_gap: int,
    src_inner_gap: int | None = None,
) -> Move:
    c0, length = dtype.count_in(BLOCK_BYTES), FRACTAL_BYTES // dtype.itemsize
    parts = max(c0 // FRACTAL_ROWS, FRACTAL_ROWS // c0)
    unit = FRACTAL_BYTES * (parts if src_inner_gap is None else 1)
    src_dims = ((count, stride * unit), (parts, (1 + (src_inner_gap or 0)) * FRACTAL_BYTES))
    dst_dims = ((count, (1 + gap) * FRACTAL_BYTES), (parts, (1 + dst_inner_gap) * FRACTAL_BYTES))
    dst, op = Runs(length, dst_dims), _BY_PACKING[LOAD_SQUARES][dtype.packing - 1]
    return Move(op, dst, Runs(length, src_dims, start * unit), (0, c0), dst.overlap(dtype.itemsize))


_FORMS: dict[type, Callable[[Core, Pipe, Tensor, Tensor, object], Instruction | None]] = {
    LoadData2DParams: _load_line,
    LoadData2DParamsV2: _load_block,
}

for _params in ("LoadData2DParams", "LoadData2DParamsV2"):
    cpp(
        _LOAD_DATA,
        f"""
        <T> void LoadData(Local<T> dst, Local<T> src, const {_params}& loadDataParams);
        <T> void LoadData(Local<T> dst, Global<T> src, const {_params}& loadDataParams);
        """,
    )
_IMAGE_FORM = """
    <T, const IsResetLoad3dConfig& defaultConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG, U = T>
        void {}(Local<T> dst, Local<T> src, const LoadData3DParamsV2<U>& loadDataParams)
        => {}(dst, src, loadDataParams, defaultConfig.image, defaultConfig.padding);"""
cpp(
    _LOAD_DATA,
    _IMAGE_FORM.format("LoadData", "load")
    + "<T> void LoadData(Local<T> dst, Local<T> src, const LoadData3DParamsV2Pro& loadDataParams);",
    load=lambda *arguments: _load_image(_LOAD_DATA.enter(), *arguments),
)
cpp(_LOAD_WITH_STRIDE, _IMAGE_FORM.format("LoadDataWithStride", ""))
cpp(
    _LOAD_MX,
    """
    <T, U = T, S> void LoadData(Local<U> dst, Local<T> src, Local<S> srcMx,
        const LoadData2DParamsV2& loadDataParams, const LoadData2DMxParams& loadMxDataParams);
    """,
)
for _params in ("LoadData2dTransposeParams", "LoadData2dTransposeParamsV2"):
    cpp(
        _LOAD_TRANSPOSED,
        f"<T> void LoadDataWithTranspose(Local<T> dst, Local<T> src, const {_params}& params);",
    )
