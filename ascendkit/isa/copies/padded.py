"""data_copy_pad: moves rows of any length between GM and UB."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from operator import index
from typing import Any, SupportsFloat, SupportsIndex

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.cube import Feature
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.copies.runs import BLOCK_COUNT, STRUCTS, TRUNCATED, DataCopyParams
from ascendkit.isa.copies.transfers import PATH_EXISTS, SAME_TYPE, copy_rows, move, path_pipe
from ascendkit.isa.cube.checks import needs
from ascendkit.isa.declarations import Api, InRange, Rule, not_modelled
from ascendkit.isa.dtypes import DataType, data_type, uint64
from ascendkit.isa.enums import TPosition
from ascendkit.isa.memory.operands import (
    NEGATIVE_LENGTH_FIX,
    OPERAND_RULES,
    WRITABLE,
    Tensor,
)
from ascendkit.isa.scalar.bits import bits_of, element_with
from ascendkit.isa.scalar.values import Scalar
from ascendkit.isa.signatures import cpp, cpp_enum, cpp_struct
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import FILLER, UNDEFINED, Kind, Operation
from ascendkit.machine.memory import POISON, Array, Dims

_Rows = tuple[int, int, int, int]
"""How many rows, the bytes in each, and the gaps in the source and the destination."""

_GAP_BETWEEN_ROWS = "give the gap after each row: in bytes for GM, and in 32-byte blocks for UB"
ROW_BYTES = InRange("block_len", 0, 2**21 - 1, consequence=TRUNCATED, fix=NEGATIVE_LENGTH_FIX)
SRC_GAP = InRange(
    "src_stride",
    0,
    2**32 - 1,
    consequence=TRUNCATED,
    fix=_GAP_BETWEEN_ROWS,
    architectures=(ARCH_2201,),
)
SIGNED_SRC_GAP = Rule(
    "`src_stride` must be from `-block_len`, which loads one row again and again, to 2^40 - 1 for "
    "a load, and from 0 to 65535 for a store",
    consequence=TRUNCATED,
    fix=_GAP_BETWEEN_ROWS,
    architectures=(ARCH_3510,),
)
DST_GAP = InRange(
    "dst_stride",
    0,
    2**32 - 1,
    consequence=TRUNCATED,
    fix=_GAP_BETWEEN_ROWS,
    architectures=(ARCH_2201,),
)
WIDE_DST_GAP = Rule(
    "`dst_stride` must be from 0 to 65535 for a load, and to 2^40 - 1 for a store",
    consequence=TRUNCATED,
    fix=_GAP_BETWEEN_ROWS,
    architectures=(ARCH_3510,),
)
RAW_PADDING = Rule(
    "In `DataCopyPadParams`, `padding_value` holds the bits of an element, not its value",
    consequence="The rows of a float type are padded with another number",
    fix="use DataCopyExtParams and DataCopyPadExtParams, whose value has the tensor's type",
    severity="warning",
)
SHORT_FIELDS = Rule(
    "With `DataCopyParams`, the length and both strides must be from 0 to 65535",
    consequence=TRUNCATED,
    fix="use DataCopyExtParams",
)
WHOLE_ELEMENTS = Rule(
    "`block_len` counts bytes, and must be a whole number of elements",
    consequence="An element is split",
    fix="multiply the number of elements by dtype.sizeof()",
)
PADDING = Rule(
    "Left and right padding must each cover from 0 to 32 bytes",
    consequence=TRUNCATED,
    fix="pad only to the end of the row's last block, and fill the rest with @duplicate",
)
PADDING_FORM = Rule(
    "A load takes `DataCopyExtParams` with a `DataCopyPadExtParams` of the tensors' type, or "
    "`DataCopyParams` with a `DataCopyPadParams`; a store takes no `pad_params`",
    consequence="The kernel does not compile",
    fix="to load without padding, pass @DataCopyPadExtParams(dtype, False, 0, 0, 0)",
    severity="warning",
)
WIDE_PADDING = Rule(
    "`padding_value` must be 0 for a 64-bit type",
    consequence="The padding is undefined",
    fix="pad with 0, and write other values with set_value",
)

_PAGE = "copy/data_copy_pad"
_DATA_COPY_PAD = Api(
    "data_copy_pad",
    _PAGE,
    pipes=(Pipe.MTE2, Pipe.MTE3),
    constraints=(
        *(PATH_EXISTS, SAME_TYPE, BLOCK_COUNT, ROW_BYTES, WHOLE_ELEMENTS, SRC_GAP, DST_GAP),
        *(SIGNED_SRC_GAP, WIDE_DST_GAP, SHORT_FIELDS, PADDING, PADDING_FORM, WIDE_PADDING),
        *(RAW_PADDING, WRITABLE, *OPERAND_RULES),
    ),
    decided_by="impl/basic_api/dav_3510/kernel_operator_data_copy_impl.h",
)
_SET_PAD_VALUE = Api(
    "set_pad_value", _PAGE, decided_by="impl/basic_api/kernel_operator_data_copy_intf_impl.h"
)


class PaddingMode(IntEnum):
    """Whether each row starts on a block in UB, or the rows follow one another without a gap."""

    Normal = 0
    Compact = 1


class _PadRegister:
    bits: int | None = None


@Api("DataCopyExtParams", _PAGE, decided_by=STRUCTS)
@dataclass(slots=True)
class DataCopyExtParams:
    """`block_count` rows of `block_len` bytes. Gaps count bytes in GM and blocks in UB."""

    block_count: SupportsIndex = 1
    block_len: SupportsIndex = 0
    src_stride: SupportsIndex = 0
    dst_stride: SupportsIndex = 0
    rsv: SupportsIndex = 0


@Api("DataCopyPadParams", _PAGE, decided_by=STRUCTS)
@dataclass(slots=True)
class DataCopyPadParams:
    """Elements to add on each side of a row. They hold `padding_value` if `is_pad` is set."""

    is_pad: SupportsIndex = False
    left_padding: SupportsIndex = 0
    right_padding: SupportsIndex = 0
    padding_value: SupportsFloat = 0


@Api("DataCopyPadExtParams", _PAGE, decided_by=STRUCTS)
@dataclass(slots=True)
class DataCopyPadExtParams:
    """Like DataCopyPadParams, with a `padding_value` of the tensor's own type."""

    dtype: DataType
    is_pad: SupportsIndex = False
    left_padding: SupportsIndex = 0
    right_padding: SupportsIndex = 0
    padding_value: SupportsFloat = 0


def _repeat_first(destination: Array, source: Array) -> None:
    destination[..., : source.shape[-1]] = source
    destination[..., source.shape[-1] :] = source[..., :1]


def _filler_tags(destination: Array, source: Array) -> None:
    destination[..., : source.shape[-1]] = source
    destination[..., source.shape[-1] :] = FILLER


def _surround(destination: Array, source: Array, left: int, bits: int | None) -> None:
    if bits is None:
        destination.view("u1")[...] = POISON
    else:
        destination[...] = element_with(bits, destination.dtype)
    destination[..., left : left + source.shape[-1]] = source


def _surround_tags(destination: Array, source: Array, left: int, bits: int | None) -> None:
    _surround(destination, source, left, UNDEFINED if bits is None else 0)


def _joined(function: Callable[..., None]) -> Callable[..., None]:
    """`function`, on a source whose rows count as one."""
    return lambda dst, src, *args: function(dst, src.reshape(*src.shape[:-2], -1), *args)


_PLAIN = Operation("data_copy_pad", Kind.COPY, move, move)
_FILLED_UP = Operation(
    "data_copy_pad", Kind.COPY, _repeat_first, _filler_tags, leaves_undefined=True
)
_PADDED = Operation("data_copy_pad", Kind.COPY, _surround, _surround_tags, leaves_undefined=True)
_COMPACT = replace(_PADDED, compute=_joined(_surround), flow=_joined(_surround_tags))
_NO_PADDING = DataCopyPadParams()
_PARAMS = (DataCopyExtParams, DataCopyParams)
_GM, _L1, _MTE2, _MTE3 = Space.GM, Space.L1, Pipe.MTE2, Pipe.MTE3
_ROUTES = frozenset({(_GM, Space.UB), (Space.UB, _GM), (_GM, _L1)})


@_SET_PAD_VALUE
def set_pad_value(padding_value: SupportsFloat, pos: TPosition | None = TPosition.MAX) -> None:
    """Set the bits with which a load pads when its `is_pad` is false.

    The value should have the tensor's type. A plain number counts as int32 or float32.
    """
    _SET_PAD_VALUE.enter().state(_PadRegister).bits = bits_of(padding_value)


@_DATA_COPY_PAD
def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    pad_params: DataCopyPadExtParams | DataCopyPadParams = _NO_PADDING,
    *,
    nd2nz_params: object = None,
) -> None:
    """Copy rows whose length need not be a multiple of 32 bytes.

    In UB every row starts on a block. A load fills the row's last block up: with the padding if
    there is any, and otherwise with the row's first element. On 3510, `is_pad` alone is enough to
    fill it with the padding's value. A store drops that filler.
    """
    core = _DATA_COPY_PAD.enter()
    if nd2nz_params is not None or type(pad_params).__name__ == "Nd2NzParams":
        not_modelled(core, "data_copy_pad with Nd2NzParams, which goes through a Matmul server,")
    _copy(core, dst, src, data_copy_params, pad_params, False)


def _copy(
    core: Core,
    dst: Tensor,
    src: Tensor,
    params: DataCopyExtParams | DataCopyParams,
    padding: DataCopyPadExtParams | DataCopyPadParams,
    compact: bool,
) -> None:
    if not isinstance(params, _PARAMS):
        raise TypeError("data_copy_pad takes DataCopyExtParams, not a plain count")
    pipe = path_pipe(core, dst, src)
    if pipe is None:
        return
    source, target = src.buffer.memory.space, dst.buffer.memory.space
    if target is _L1 and source is _GM:
        needs(core, Feature.PADDED_INTO_L1)
    if (source, target) not in _ROUTES:
        PATH_EXISTS.broken(core, "it goes between GM and UB, or on 3510 from GM to L1")
    elif dst.dtype is not src.dtype:
        SAME_TYPE.broken(core, f"src is {src.dtype} and dst is {dst.dtype}")
    elif rows := _rows(core, params, src.dtype, pipe is _MTE2):
        if pipe is _MTE2:
            _check_padding_form(core, params, padding, src.dtype)
            (_load_compact if compact else load_rows)(core, dst, src, rows, padding)
        else:
            if padding is not _NO_PADDING:
                PADDING_FORM.broken(core, "this store has pad_params")
            store_rows(core, dst, src, rows, compact)


def _check_padding_form(core: Core, params: object, padding: object, dtype: DataType) -> None:
    if type(padding) is DataCopyPadExtParams:
        if padding.dtype is not dtype:
            detail = f"the padding is {data_type(padding.dtype)} and the tensors are {dtype}"
            PADDING_FORM.broken(core, detail)
        elif type(params) is DataCopyParams:
            PADDING_FORM.broken(core, "DataCopyParams comes with DataCopyPadExtParams")
    elif padding is _NO_PADDING:
        PADDING_FORM.broken(core, "this load has no pad_params")
    elif type(padding) is DataCopyPadParams and type(params) is DataCopyExtParams:
        PADDING_FORM.broken(core, "DataCopyExtParams comes with DataCopyPadParams")


def _source_gap_fits(core: Core, gap: int, size: int, loads: bool) -> bool:
    signed_fits = -size <= gap < 2**40 if loads else 0 <= gap <= 0xFFFF
    return SRC_GAP.holds(core, gap) and (
        signed_fits or SIGNED_SRC_GAP.broken(core, f"src_stride is {gap}")
    )


def _rows(
    core: Core, params: DataCopyExtParams | DataCopyParams, dtype: DataType, loads: bool
) -> _Rows | None:
    rows, size = index(params.block_count), index(params.block_len)
    src_gap, dst_gap = index(params.src_stride), index(params.dst_stride)
    valid = (
        0 <= rows <= BLOCK_COUNT.high
        and 0 <= size <= ROW_BYTES.high
        and 0 <= src_gap <= (SRC_GAP.high if loads else 0xFFFF)
        and 0 <= dst_gap <= (0xFFFF if loads else DST_GAP.high)
    ) or (
        BLOCK_COUNT.holds(core, rows)
        & ROW_BYTES.holds(core, size)
        & _source_gap_fits(core, src_gap, size, loads)
        & DST_GAP.holds(core, dst_gap)
        & (
            0 <= dst_gap < 2 ** (16 if loads else 40)
            or WIDE_DST_GAP.broken(core, f"it is {dst_gap}")
        )
    )
    if size % dtype.itemsize:
        valid = WHOLE_ELEMENTS.broken(core, f"{size} bytes are not whole {dtype} elements")
    if type(params) is DataCopyParams:
        for field in (size, src_gap, dst_gap):
            if not 0 <= field <= 0xFFFF:
                valid = SHORT_FIELDS.broken(core, f"one field is {field}")
    return (rows, size, src_gap, dst_gap) if valid and rows and size else None


def _pad_bits(
    core: Core, padding: DataCopyPadExtParams | DataCopyPadParams, dtype: DataType
) -> int | None:
    """What the padding register holds for this load, which sets it if `is_pad` is true."""
    register, value = core.state(_PadRegister), padding.padding_value
    if padding.is_pad:
        if value and dtype.itemsize == 8:
            WIDE_PADDING.broken(core, f"it is {value}")
        raw = type(padding) is DataCopyPadParams
        bits = register.bits = bits_of(value, uint64 if raw else dtype) if value else 0
        # Bits that make a subnormal number or a NaN with a sign were surely meant as a number.
        if raw and value and not dtype.integral and not 2**7 <= bits < 2**dtype.bitwidth:
            RAW_PADDING.broken(core, f"it is {value}, for {dtype}")
    return register.bits


def load_rows(
    core: Core,
    dst: Tensor,
    src: Tensor,
    fields: _Rows,
    padding: DataCopyPadExtParams | DataCopyPadParams = _NO_PADDING,
) -> None:
    rows, size, src_gap, dst_gap = fields
    item = src.dtype.itemsize
    left, right = index(padding.left_padding), index(padding.right_padding)
    bits = _pad_bits(core, padding, src.dtype) if left or right or padding.is_pad else None
    args: tuple[Any, ...] = ()
    if not (left or right):
        padded = round_up(size, BLOCK_BYTES)
        op = _PLAIN if padded == size else _FILLED_UP
        if padded != size and padding.is_pad and core.architecture.is_pad_fills_block:
            op, args = _PADDED, (0, bits)
    elif 0 <= left * item <= BLOCK_BYTES and 0 <= right * item <= BLOCK_BYTES:
        padded = round_up(size + (left + right) * item, BLOCK_BYTES)
        op, args = _PADDED, (left, bits)
    else:
        PADDING.broken(core, f"the padding is {left * item} and {right * item} bytes")
        return
    written = padded // item, _repeated(rows, padded + dst_gap * BLOCK_BYTES)
    read = size // item, _repeated(rows, size + src_gap)
    copy_rows(core, op, _MTE2, dst, src, written, read, args)


def _repeated(rows: int, pitch: int) -> Dims:
    """A single row needs no axis, and every reader has less to do without one."""
    return ((rows, pitch),) if rows != 1 else ()


def _load_compact(
    core: Core,
    dst: Tensor,
    src: Tensor,
    fields: _Rows,
    padding: DataCopyPadExtParams | DataCopyPadParams,
) -> None:
    rows, size, src_gap, _ = fields
    item, args = src.dtype.itemsize, (0, _pad_bits(core, padding, src.dtype))
    written = round_up(rows * size, BLOCK_BYTES) // item, ()
    copy_rows(
        core, _COMPACT, _MTE2, dst, src, written, (size // item, ((rows, size + src_gap),)), args
    )


def store_rows(core: Core, dst: Tensor, src: Tensor, fields: _Rows, compact: bool = False) -> None:
    rows, size, src_gap, dst_gap = fields
    length = size // src.dtype.itemsize
    pitch = size if compact else round_up(size, BLOCK_BYTES) + src_gap * BLOCK_BYTES
    written, read = (length, _repeated(rows, size + dst_gap)), (length, _repeated(rows, pitch))
    copy_rows(core, _PLAIN, _MTE3, dst, src, written, read)


def _copy_in_mode(
    mode: PaddingMode, dst: Tensor, src: Tensor, params: Any, pad: Any = None
) -> None:
    padding = DataCopyPadExtParams(src.dtype, **pad) if type(pad) is dict else pad or _NO_PADDING
    _copy(_DATA_COPY_PAD.enter(), dst, src, params, padding, mode is PaddingMode.Compact)


cpp_enum(PaddingMode, "enum class PaddingMode : uint8_t")
cpp_struct(
    DataCopyExtParams,
    """struct DataCopyExtParams {
    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    [[2201]] uint32_t srcStride = 0, dstStride = 0;
    [[3510]] int64_t srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
    DataCopyExtParams(blockCount, blockLen, srcStride, dstStride, rsv);
}""",
)
cpp_struct(
    DataCopyPadParams,
    """struct DataCopyPadParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    uint64_t paddingValue = 0;
    DataCopyPadParams(isPad, leftPadding, rightPadding, paddingValue);
}""",
)
cpp_struct(
    dict,
    """<T> struct DataCopyPadExtParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue;
    DataCopyPadExtParams(isPad, leftPadding, rightPadding, paddingValue);
}""",
)
for _head, _mode in (
    ("[[2201]] <T>", "normal"),
    ("[[3510]] <T, PaddingMode mode = PaddingMode::Normal>", "mode"),
):
    for _params, _padding in (
        ("DataCopyParams", "DataCopyPadParams"),
        ("DataCopyExtParams", "DataCopyPadExtParams<T>"),
    ):
        cpp(
            _DATA_COPY_PAD,
            f"""
            {_head} void DataCopyPad(Local<T> dst, Global<T> src, const {_params}& dataCopyParams,
                const {_padding}& padParams) => copy({_mode}, dst, src, dataCopyParams, padParams);
            {_head} void DataCopyPad(Global<T> dst, Local<T> src, const {_params}& dataCopyParams)
                => copy({_mode}, dst, src, dataCopyParams);
            """,
            copy=_copy_in_mode,
            normal=PaddingMode.Normal,
        )
for _params in ("DataCopyParams", "DataCopyExtParams"):
    cpp(
        _DATA_COPY_PAD,
        f"""
        <T> void DataCopyPad(Local<T> dst, Local<T> src, const {_params}& dataCopyParams,
            const Nd2NzParams& nd2nzParams);
        """,
    )
cpp(
    _SET_PAD_VALUE,
    "<T, TPosition pos = TPosition::MAX> void SetPadValue(T value) => (scalar(value, T));",
    scalar=Scalar,
)
