"""Fixpipe, which takes results out of L0C, converting their layout and type on the way."""

from collections.abc import Callable
from operator import index
from typing import Any

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.cube import (
    ACCUMULATOR_BYTES,
    ACCUMULATOR_FRACTAL_BYTES,
    FRACTAL_ROWS,
    Feature,
)
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.copies.transfers import PATH_EXISTS, across_cores, issue_transfer, path_pipe
from ascendkit.isa.cube.checks import (
    MATCHING_TYPES,
    RIGHT_MEMORY,
    Fields,
    expect,
    field_range,
    lies_in,
    needs,
)
from ascendkit.isa.cube.drain import BY_COLUMNS, BY_ROWS, FIXPIPE, Conversion, cut
from ascendkit.isa.cube.fixpipe_registers import DECIDED_BY, FixpipeRegisters
from ascendkit.isa.cube.moves import NO_OVERLAP
from ascendkit.isa.cube.params import (
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsArch3510,
    FixpipeParamsV220,
)
from ascendkit.isa.cube.quantization import MODES, NEWER_MODES, is_usable_scale
from ascendkit.isa.cube.unit_flag import UNIT_FLAG_RULES, in_turn
from ascendkit.isa.declarations import Api, Rule, everywhere, not_modelled
from ascendkit.isa.dtypes import float32, int32, uint64
from ascendkit.isa.enums import CO2Layout, QuantModes, RoundMode
from ascendkit.isa.memory.operands import OPERAND_RULES, WRITABLE, Tensor, region, space_of
from ascendkit.isa.scalar.control import FLOAT8_KEEPS_NAN, FLOATS_OVERFLOW, ControlRegister
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import Core

_ROW_BYTES = FRACTAL_ROWS * ACCUMULATOR_BYTES
_MOST_ROWS_TO_ND = 8192

_COMMON = (
    field_range("n_size", 0, 4095),
    field_range("m_size", 0, 65535),
    field_range("nd_num", 0, 65535),
    field_range("src_stride", 0, 65535),
    field_range("dst_stride", 1, 2**32 - 1),
)
FIELDS = Fields(*_COMMON, "src_nd_stride", "dst_nd_stride", "unit_flag")
DESTINATION_FIELDS = Fields(field_range("dual_dst_ctl", 0, 2), field_range("sub_block_id", 0, 1))

MATRIX_STRIDES = Rule(
    "On 2201, row-major output takes at most 8192 rows, a `src_nd_stride` from 0 to 512 and a "
    "`dst_nd_stride` from 0 to 65535; 3510 takes strides from 0 to 65535 and to 2^32 - 1, and "
    "at most 32767 rows for column-major output",
    consequence="The field overflows, so other bytes are moved",
    fix="write each matrix with a fixpipe of its own",
)
WHOLE_COLUMNS = Rule(
    "For Nz output `n_size` must be a multiple of 16, or of 8 with `is_channel_split`",
    consequence="The last column of fractals is undefined",
    fix="round n_size up, or write row-major output",
)
CHANNEL_SPLIT = Rule(
    "`is_channel_split` needs float32 Nz output to GM, without the unit flag",
    consequence="The layout of the result is undefined",
)
HALVES = Rule(
    "`dual_dst_ctl` needs unconverted Nz or row-major output to UB, and an even `m_size` to halve "
    "by rows or an `n_size` that is a multiple of 32 to halve by columns",
    consequence="What each Vector core receives is undefined",
    fix="round the size up, or write each half with a fixpipe of its own and a sub_block_id",
)
SCALES = Rule(
    "`cbuf_workspace`, a uint64 tensor in L1, must be given only for the modes that scale each "
    "column, whose names start with V; without it, these need `SetFixPipeConfig` first",
    consequence="The result is scaled by whatever the Fixpipe buffer last held",
    fix="copy one parameter for each column into L1 first; for a single scale, pass deq_scalar "
    "with `DEQF16`, `QF322B8_PRE` or `REQ8`",
)

USABLE_SCALE = Rule(
    "The scale in `deq_scalar` must not be infinite, NaN or subnormal",
    consequence="The result is undefined",
    fix="pass the bits of a float32, such as 0x3F800000 for 1.0, and not its value",
    severity="warning",
)
ALIGNED_RESULT = Rule(
    "Nz or column-major output must start on a multiple of 32 bytes in GM",
    consequence="The device raises an address fault",
    fix="make the slice's offset a whole number of 32-byte blocks",
    code="misaligned",
)
WHOLE_LINES = Rule(
    "In UB or L1, each row of row-major output, or column of column-major output, should fill "
    "whole 32-byte blocks",
    consequence="What is written is undefined",
    fix="round n_size up, or m_size for column-major output",
    architectures=(ARCH_3510,),
    code="misaligned",
    severity="warning",
)
ROW_STEP = Rule(
    "For column-major output `src_nz_c0_stride` must be from 1 to 65535, and 1 with the unit flag",
    consequence="What is written is undefined",
    fix="set it to 1, which takes every row",
    architectures=(ARCH_3510,),
)
NEW_UNITS = Rule(
    "With `FixpipeParamsV220`, give `dst_stride` of Nz output in elements, and `src_nd_stride` in "
    "rows",
    consequence="The library passes both on unconverted, and this architecture counts them so",
    fix="multiply an Nz dst_stride by the elements in 32 bytes, and src_nd_stride by 16",
    architectures=(ARCH_3510,),
    severity="warning",
)
REGISTERS_SET = Rule(
    "A `data_copy` with `nz2nd_en` must follow `SetFixpipeNz2ndFlag` or a row-major `fixpipe`",
    consequence="The number of matrices is whatever an earlier kernel left; the model moves one",
    fix="use @fixpipe, which sets that register itself",
    severity="warning",
)
ONE_LOAD_OF_SCALES = Rule(
    "With `cbuf_workspace`, Nz output may have at most 256 columns of an 8-bit type on 2201, and "
    "at most 1024 of any type on 3510",
    consequence="The library splits the call, and puts the later parts at other addresses",
    fix="write the columns in several calls",
    severity="warning",
)
NEW_STRUCT = Rule(
    "Column-major output needs `FixpipeParamsArch3510`",
    consequence="The kernel does not compile",
    fix="pass the same fields in that struct",
    architectures=(ARCH_3510,),
    severity="warning",
)
OLD_MODES = Rule(
    "A `data_copy` out of L0C takes only the conversions that 2201 has",
    consequence="The kernel does not compile, or nothing is moved",
    fix="use @fixpipe",
    architectures=(ARCH_3510,),
    severity="warning",
)
NAMES_ITS_MEMORY = Rule(
    "In C++ with `FixpipeParamsArch3510`, `config.isToUB` must be true if `dst` is in UB, and "
    "false if it is in L1",
    consequence="The result goes to the same address in the other memory",
    fix="pass a FixpipeConfig whose second field, isToUB, says where dst is",
    architectures=(ARCH_3510,),
)

_FIXPIPE = Api(
    "fixpipe",
    "cube/fixpipe",
    pipes=(Pipe.FIX,),
    dtypes=everywhere(float32, int32),
    constraints=(
        *(*FIELDS.ranges, *DESTINATION_FIELDS.ranges, MATRIX_STRIDES, WHOLE_COLUMNS),
        *(CHANNEL_SPLIT, HALVES, SCALES, USABLE_SCALE, ALIGNED_RESULT, ROW_STEP, NEW_UNITS),
        *(WHOLE_LINES, REGISTERS_SET, NO_OVERLAP, PATH_EXISTS, RIGHT_MEMORY, MATCHING_TYPES),
        *(ONE_LOAD_OF_SCALES, NEW_STRUCT, OLD_MODES, NAMES_ITS_MEMORY),
        *(*UNIT_FLAG_RULES, WRITABLE, *OPERAND_RULES),
    ),
    decided_by=DECIDED_BY,
)
_AS_DATA_COPY = Api("data_copy", _FIXPIPE.page, dtypes=_FIXPIPE.dtypes)
_MODES = MODES | NEWER_MODES
_Config = FixpipeConfig | Callable[[], FixpipeConfig]


@_FIXPIPE
def fixpipe(
    dst: Tensor,
    src: Tensor,
    *args: Tensor | FixpipeParamsV220 | _Config,
    cbuf_workspace: Tensor | None = None,
    params: FixpipeParamsV220 | None = None,
    config: _Config | None = None,
) -> None:
    """Write an Nz result from L0C to GM or L1, or on 3510 to a Vector core's UB.

    The arguments after `src` are `[cbuf_workspace,] params[, config]`. The output is row-major
    unless `config` says otherwise, and a store to GM follows `set_atomic_add`. ReLU comes before
    the conversion. A quantisation parameter holds the scale's float32 bits, of which the low 13
    are ignored; for 8-bit output bits 37 to 45 are an offset and bit 46 asks for signed values.
    """
    core = _FIXPIPE.enter()
    rest: tuple[Any, ...] = args
    if rest and isinstance(rest[0], Tensor):
        cbuf_workspace, rest = rest[0], rest[1:]
    if len(rest) > 2:
        raise TypeError("fixpipe takes dst, src, [cbuf_workspace,] params and an optional config")
    fields = rest[0] if rest else params
    how = rest[1] if rest[1:] else config
    expect(core, fields, FixpipeParamsV220, FixpipeParamsArch3510)
    assert fields is not None
    layout = CO2Layout.ROW_MAJOR
    if how is not None:
        how = how() if callable(how) else how
        expect(core, how, FixpipeConfig)
        layout = CO2Layout(how.layout)
    if layout is CO2Layout.COLUMN_MAJOR and type(fields) is FixpipeParamsV220:
        NEW_STRUCT.broken(core, "got FixpipeParamsV220")
    _drain(core, dst, src, cbuf_workspace, fields, layout)
    if cbuf_workspace is not None:
        core.state(FixpipeRegisters).scales = None


def _aimed(to_ub: bool, dst: Tensor, *rest: Any) -> None:
    space = space_of(dst, "dst")
    if to_ub != (space is Space.UB):
        NAMES_ITS_MEMORY.broken(_FIXPIPE.enter(), f"dst is in {space.name}")
    fixpipe(dst, *rest)


def copy_out(core: Core, dst: Tensor, src: Tensor, how: DataCopyCO12DstParams) -> None:
    core.api = _AS_DATA_COPY
    if index(how.relu_pre) > 1:
        not_modelled(core, "data_copy with a leaky ReLU")
    registers, wide = core.state(FixpipeRegisters), core.architecture.cube.has_wide_fields
    if how.nz2nd_en and registers.matrices is None and core.kind is CoreKind.AIC:
        REGISTERS_SET.broken(core, "nothing has set the register")
    if how.quant_pre in NEWER_MODES:
        OLD_MODES.broken(core, f"got {QuantModes(index(how.quant_pre)).name}")
    stride = index(how.dst_stride)
    if wide and not how.nz2nd_en:
        stride = dst.dtype.count_in(stride * BLOCK_BYTES)
    params = (FixpipeParamsArch3510 if wide else FixpipeParamsV220)(
        *(how.n_size, how.m_size, how.src_stride, stride, how.quant_pre, registers.scale),
        *((how.nz2nd_en and registers.matrices) or (1, 0, 0)),
        *(how.relu_pre, how.unit_flag, how.channel_split),
    )
    _drain(core, dst, src, None, params, CO2Layout.ROW_MAJOR if how.nz2nd_en else CO2Layout.NZ)


def _drain(
    core: Core,
    dst: Tensor,
    src: Tensor,
    scales: Tensor | None,
    params: FixpipeParamsV220,
    layout: CO2Layout,
) -> None:
    if not lies_in(core, src, "src", (Space.L0C,)) or path_pipe(core, dst, src) is None:
        return
    newer = type(params) is FixpipeParamsArch3510
    _check_features(core, dst, layout, newer)
    mode, home = _MODES.get(params.quant_pre), Space.L1
    if scales is None and mode and mode.per_column:
        scales, home = core.state(FixpipeRegisters).scales, Space.FB
    conversion = _conversion(core, dst, src, scales, home, params)
    fields = FIELDS.read(core, params)
    destination = DESTINATION_FIELDS.read(core, params) if newer else (0, 0)
    if conversion is None or not fields or not destination or not all(fields[:3]):
        return
    n, m, count, src_stride, dst_stride, src_step, dst_step, unit_flag = fields
    halving, sub_block = destination
    split, itemsize = bool(params.is_channel_split), dst.dtype.itemsize
    row_step = _row_step(core, params, layout, unit_flag)
    if not row_step or not _shape_is_legal(core, dst, params, layout, fields, halving):
        return
    to_nz, wide = layout is CO2Layout.NZ, core.architecture.cube.has_wide_fields
    stride = dst_stride * (BLOCK_BYTES if to_nz and not wide else itemsize)
    count = 1 if to_nz else count
    matrices = count, dst_step * itemsize
    pieces, overlap = cut(m, n, itemsize, layout, stride, matrices, split, halving, row_step)
    # In 2201's units, a stride is too short to clear what it steps over.
    too_short = overlap if to_nz else count > 1 and (0 < src_step < m or src_step % FRACTAL_ROWS)
    if wide and not newer and too_short:
        NEW_UNITS.broken(core, f"they are {dst_stride} and {src_step}")
    elif overlap:
        NO_OVERLAP.broken(core, f"pieces of dst overlap, with a dst_stride of {dst_stride}")
    writes = []
    for piece in pieces:
        target = across_cores(core, dst, piece.half if halving else sub_block)
        length, dims, skip = piece.runs
        writes.append(region(core, target, "dst", length, dims, write=True, skip=skip))
    dims = ((ceil_div(n, FRACTAL_ROWS), src_stride * _ROW_BYTES),)
    if count > 1:
        dims = ((count, src_step * (_ROW_BYTES if wide else ACCUMULATOR_FRACTAL_BYTES)), *dims)
    reads = [region(core, src, "src", ((m - 1) * row_step + 1) * FRACTAL_ROWS, dims)]
    if scales is not None:
        reads.append(region(core, scales, "cbuf_workspace", n))
        if to_nz and home is Space.L1 and (n > 1024 if wide else n > 256 and itemsize == 1):
            ONE_LOAD_OF_SCALES.broken(core, f"n_size is {n}")
    if core.api is _FIXPIPE:
        _prepare(core, conversion, None if to_nz else (count, src_step, dst_step))
        if wide or scales is not None or writes[0].memory.owner is None:
            core.barrier(Pipe.FIX)
    with in_turn(core, Pipe.FIX, reads[0], unit_flag):
        args = (pieces, conversion)
        issue_transfer(core, FIXPIPE, Pipe.FIX, dst, src, tuple(writes), tuple(reads), args)


def _prepare(core: Core, conversion: Conversion, matrices: tuple[int, int, int] | None) -> None:
    registers = core.state(FixpipeRegisters)
    registers.matrices = matrices or registers.matrices
    if conversion.scale is not None:
        registers.scale = conversion.scale


def _row_step(core: Core, params: FixpipeParamsV220, layout: CO2Layout, unit_flag: int) -> int:
    """The rows from one that is taken to the next; 0 if that has been reported."""
    if layout is not CO2Layout.COLUMN_MAJOR or type(params) is not FixpipeParamsArch3510:
        return 1
    step = index(params.src_nz_c0_stride)
    if 1 <= step <= (1 if unit_flag else 0xFFFF):
        return step
    ROW_STEP.broken(core, f"it is {step}")
    return 0


def _check_features(core: Core, dst: Tensor, layout: CO2Layout, wide: bool) -> None:
    if wide or layout is CO2Layout.COLUMN_MAJOR:
        needs(core, Feature.WIDE_FIXPIPE)
    if dst.buffer.memory.space is Space.L1:
        if dst.dtype.itemsize == ACCUMULATOR_BYTES:
            needs(core, Feature.ACCUMULATORS_TO_L1)
        if layout is not CO2Layout.NZ:
            needs(core, Feature.ROWS_TO_L1)


def _conversion(
    core: Core,
    dst: Tensor,
    src: Tensor,
    scales: Tensor | None,
    home: Space,
    params: FixpipeParamsV220,
) -> Conversion | None:
    if not core.api.accepts(core, src.dtype):
        return None
    quant = QuantModes(index(params.quant_pre))
    mode = _MODES.get(quant)
    if quant in NEWER_MODES:
        needs(core, Feature.MORE_CONVERSIONS)
    if not (
        src.dtype is mode.source and dst.dtype in mode.targets if mode else dst.dtype is src.dtype
    ):
        MATCHING_TYPES.broken(core, f"{quant.name} does not turn {src.dtype} into {dst.dtype}")
        return None
    per_column = mode is not None and mode.per_column
    if scales is None:
        if per_column:
            SCALES.broken(core, f"{quant.name} has no scales")
            return None
    elif not per_column or scales.dtype is not uint64 or scales.buffer.memory.space is not home:
        where = f"{scales.dtype} in {scales.buffer.memory.space.name}"
        SCALES.broken(core, f"{quant.name} has scales of {where}")
        return None
    scale = (
        index(params.deq_scalar) % (1 << 64) if mode and mode.scaled and not per_column else None
    )
    if scale is not None and not is_usable_scale(scale):
        USABLE_SCALE.broken(core, f"its low bits are {scale & 0xFFFFFFFF:#x}")
    control = core.state(ControlRegister)
    return Conversion(
        *(dst.dtype, bool(params.relu_en), scale, core.architecture.cube.shifts_before_scaling),
        mode.rounding if mode else RoundMode.CAST_RINT,
        not control.bit(FLOATS_OVERFLOW),
        control.bit(FLOAT8_KEEPS_NAN),
    )


def _shape_is_legal(
    core: Core,
    dst: Tensor,
    params: FixpipeParamsV220,
    layout: CO2Layout,
    fields: tuple[int, ...],
    halving: int,
) -> bool:
    n, m, _, _, _, src_step, dst_step, unit_flag = fields
    space, split = dst.buffer.memory.space, params.is_channel_split
    to_nz = layout is CO2Layout.NZ
    if split and not (to_nz and space is Space.GM and dst.dtype is float32 and not unit_flag):
        return CHANNEL_SPLIT.broken(core, f"dst is {layout.name} {dst.dtype} in {space.name}")
    if to_nz and n % (FRACTAL_ROWS // 2 if split else FRACTAL_ROWS):
        return WHOLE_COLUMNS.broken(core, f"n_size is {n}")
    if layout is not CO2Layout.ROW_MAJOR and space is Space.GM:
        start = dst.offset - dst.buffer.start
        if start % BLOCK_BYTES:
            ALIGNED_RESULT.broken(core, f"dst starts at byte {start} of {dst.buffer.name}")
    line = dst.dtype.bytes_of(m if layout is CO2Layout.COLUMN_MAJOR else n)
    if not to_nz and space is not Space.GM and line % BLOCK_BYTES:
        WHOLE_LINES.broken(core, f"each has {line} bytes")
    if core.architecture.cube.has_wide_fields:
        in_range = 0 <= src_step <= 65535 and 0 <= dst_step < 2**32
        in_range &= layout is not CO2Layout.COLUMN_MAJOR or m <= 32767
    else:
        in_range = m <= _MOST_ROWS_TO_ND and 0 <= src_step <= 512 and 0 <= dst_step <= 65535
    if not (to_nz or in_range):
        return MATRIX_STRIDES.broken(core, f"there are {m} rows, strides {src_step} and {dst_step}")
    if halving and (
        space is not Space.UB
        or layout is CO2Layout.COLUMN_MAJOR
        or params.quant_pre != QuantModes.NoQuant
        or params.relu_en
        or (halving == BY_ROWS and m % 2)
        or (halving == BY_COLUMNS and n % (2 * FRACTAL_ROWS))
    ):
        return HALVES.broken(core, f"a result of {m} by {n} goes to {space.name}")
    return True


for _dst, _call in (("Global<T> dst", "("), ("Local<T> dst", "aimed(`config.isToUB`, ")):
    for _scales, _name in (("", ""), ("Local<uint64_t> cbufWorkspace, ", "cbufWorkspace, ")):
        cpp(
            _FIXPIPE,
            f"""
            <T, U, const FixpipeConfig& config = CFG_ROW_MAJOR> void Fixpipe({_dst}, Local<U> src,
                {_scales}const FixpipeParamsV220& intriParams);
            <T, U, const FixpipeConfig& config = CFG_ROW_MAJOR> void Fixpipe({_dst}, Local<U> src,
                {_scales}const FixpipeParamsArch3510<config.format>& intriParams)
                => {_call}dst, src, {_name}`intriParams.Fields()`, config);
            """,
            aimed=_aimed,
        )
