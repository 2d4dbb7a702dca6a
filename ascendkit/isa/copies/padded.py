"""data_copy_pad: moves rows of any length between GM and UB."""

from dataclasses import dataclass
from operator import index
from typing import Any

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.copies.runs import BLOCK_COUNT, TRUNCATED, DataCopyParams
from ascendkit.isa.copies.transfers import PATH_EXISTS, SAME_TYPE, issue_transfer, move, path_pipe
from ascendkit.isa.declarations import Api, InRange, Rule
from ascendkit.isa.dtypes import DataType, data_type
from ascendkit.isa.memory.operands import (
    NEGATIVE_LENGTH_FIX,
    OPERAND_RULES,
    WRITABLE,
    Tensor,
    region,
)
from ascendkit.isa.scalar.values import convert
from ascendkit.isa.signatures import cpp, cpp_struct
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import UNDEFINED, Kind, Operation
from ascendkit.machine.memory import POISON, Array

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
DST_GAP = InRange("dst_stride", 0, 2**32 - 1, consequence=TRUNCATED, fix=_GAP_BETWEEN_ROWS)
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
        *(SIGNED_SRC_GAP, SHORT_FIELDS, PADDING, PADDING_FORM, WIDE_PADDING, WRITABLE),
        *OPERAND_RULES,
    ),
)


@Api("DataCopyExtParams", _PAGE)
@dataclass(slots=True)
class DataCopyExtParams:
    """`block_count` rows of `block_len` bytes. Gaps count bytes in GM and blocks in UB."""

    block_count: Any = 1
    block_len: Any = 0
    src_stride: Any = 0
    dst_stride: Any = 0
    rsv: Any = 0


@Api("DataCopyPadParams", _PAGE)
@dataclass(slots=True)
class DataCopyPadParams:
    """Elements to add on each side of a row. They hold `padding_value` if `is_pad` is set."""

    is_pad: Any = False
    left_padding: Any = 0
    right_padding: Any = 0
    padding_value: Any = 0


@Api("DataCopyPadExtParams", _PAGE)
@dataclass(slots=True)
class DataCopyPadExtParams:
    """Like DataCopyPadParams, with a `padding_value` of the tensor's own type."""

    dtype: DataType
    is_pad: Any = False
    left_padding: Any = 0
    right_padding: Any = 0
    padding_value: Any = 0


def _repeat_first(destination: Array, source: Array) -> None:
    destination[:, : source.shape[1]] = source
    destination[:, source.shape[1] :] = source[:, :1]


def _surround(destination: Array, source: Array, left: int, value: Any) -> None:
    if value is None:
        destination.view("u1")[...] = POISON
    else:
        destination[...] = value
    destination[:, left : left + source.shape[1]] = source


def _surround_tags(destination: Array, source: Array, left: int, value: Any) -> None:
    _surround(destination, source, left, UNDEFINED if value is None else 0)


_PLAIN = Operation("data_copy_pad", Kind.COPY, move, move)
_FILLED_UP = Operation("data_copy_pad", Kind.COPY, _repeat_first, _repeat_first)
_PADDED = Operation("data_copy_pad", Kind.COPY, _surround, _surround_tags, leaves_undefined=True)
_NO_PADDING = DataCopyPadParams()
_PARAMS = (DataCopyExtParams, DataCopyParams)
_GM, _MTE2, _MTE3, _FIX = Space.GM, Pipe.MTE2, Pipe.MTE3, Pipe.FIX


@_DATA_COPY_PAD
def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    pad_params: DataCopyPadExtParams | DataCopyPadParams = _NO_PADDING,
    *,
    nd2nz_params: Any = None,
) -> None:
    """Copy rows whose length need not be a multiple of 32 bytes.

    In UB every row starts on a block. A load fills the row's last block up: with the padding if
    there is any, and otherwise with the row's first element. A store drops that filler.
    """
    core = _DATA_COPY_PAD.enter()
    if nd2nz_params is not None or type(pad_params).__name__ == "Nd2NzParams":
        core.stop("unsupported", "data_copy_pad with Nd2NzParams is not modelled")
    if not isinstance(data_copy_params, _PARAMS):
        raise TypeError("data_copy_pad takes DataCopyExtParams, not a plain count")
    pipe = path_pipe(core, dst, src)
    if pipe is None:
        return
    if _GM not in (src.buffer.memory.space, dst.buffer.memory.space) or pipe is _FIX:
        PATH_EXISTS.broken(core, "one side must be GM and the other UB or L1")
    elif dst.dtype is not src.dtype:
        SAME_TYPE.broken(core, f"src is {src.dtype} and dst is {dst.dtype}")
    elif rows := _rows(core, data_copy_params, src.dtype, pipe is _MTE2):
        if pipe is _MTE2:
            _check_padding_form(core, data_copy_params, pad_params, src.dtype)
            _load(core, dst, src, rows, pad_params)
        else:
            if pad_params is not _NO_PADDING:
                PADDING_FORM.broken(core, "this store has pad_params")
            _store(core, dst, src, rows)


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
        and 0 <= dst_gap <= DST_GAP.high
    ) or (
        BLOCK_COUNT.holds(core, rows)
        & ROW_BYTES.holds(core, size)
        & _source_gap_fits(core, src_gap, size, loads)
        & DST_GAP.holds(core, dst_gap)
    )
    if size % dtype.itemsize:
        valid = WHOLE_ELEMENTS.broken(core, f"{size} bytes are not whole {dtype} elements")
    if type(params) is DataCopyParams:
        for field in (size, src_gap, dst_gap):
            if not 0 <= field <= 0xFFFF:
                valid = SHORT_FIELDS.broken(core, f"one field is {field}")
    return (rows, size, src_gap, dst_gap) if valid and rows and size else None


def _load(
    core: Core,
    dst: Tensor,
    src: Tensor,
    fields: _Rows,
    padding: DataCopyPadExtParams | DataCopyPadParams,
) -> None:
    rows, size, src_gap, dst_gap = fields
    item = src.dtype.itemsize
    left, right = index(padding.left_padding), index(padding.right_padding)
    args: tuple[Any, ...] = ()
    if not (left or right):
        padded = round_up(size, BLOCK_BYTES)
        op = _PLAIN if padded == size else _FILLED_UP
    elif 0 <= left * item <= BLOCK_BYTES and 0 <= right * item <= BLOCK_BYTES:
        padded = round_up(size + (left + right) * item, BLOCK_BYTES)
        value = convert(padding.padding_value, src.dtype) if padding.is_pad else None
        if value and item == 8:
            WIDE_PADDING.broken(core, f"it is {value}")
        op, args = _PADDED, (left, value)
    else:
        PADDING.broken(core, f"the padding is {left * item} and {right * item} bytes")
        return
    dst_dims = ((rows, padded + dst_gap * BLOCK_BYTES),)
    written = region(core, dst, "dst", padded // item, dst_dims, write=True)
    read = region(core, src, "src", size // item, ((rows, size + src_gap),))
    issue_transfer(core, op, _MTE2, dst, src, (written,), (read,), args)


def _store(core: Core, dst: Tensor, src: Tensor, fields: _Rows) -> None:
    rows, size, src_gap, dst_gap = fields
    length = size // src.dtype.itemsize
    written = region(core, dst, "dst", length, ((rows, size + dst_gap),), write=True)
    read = region(
        core, src, "src", length, ((rows, round_up(size, BLOCK_BYTES) + src_gap * BLOCK_BYTES),)
    )
    issue_transfer(core, _PLAIN, _MTE3, dst, src, (written,), (read,))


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
cpp(
    _DATA_COPY_PAD,
    """
    <T> void DataCopyPad(Local<T> dst, Global<T> src, const DataCopyParams& dataCopyParams,
        const DataCopyPadParams& padParams);
    <T> void DataCopyPad(Local<T> dst, Global<T> src, const DataCopyExtParams& dataCopyParams,
        const DataCopyPadExtParams<T>& padParams)
        => (dst, src, dataCopyParams, padding(T, **padParams));
    <T> void DataCopyPad(Global<T> dst, Local<T> src, const DataCopyParams& dataCopyParams);
    <T> void DataCopyPad(Global<T> dst, Local<T> src, const DataCopyExtParams& dataCopyParams);
""",
    padding=DataCopyPadExtParams,
)
