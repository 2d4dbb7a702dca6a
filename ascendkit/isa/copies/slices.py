"""The form of data_copy that moves slices of a tensor of several axes between GM and UB."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, SupportsIndex

from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.copies.padded import load_rows, store_rows
from ascendkit.isa.copies.transfers import PATH_EXISTS, path_pipe, shifted
from ascendkit.isa.cube.checks import MATCHING_TYPES, same_type
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.memory.operands import OPERAND_RULES, WRITABLE, Tensor
from ascendkit.isa.signatures import cpp_struct
from ascendkit.machine.core import Core

_MOST_AXES, _MOST_ROWS = 8, 1536

SLICES_MATCH = Rule(
    f"Both sides must have from 1 to {_MOST_AXES} axes, the same `burst_len`, and as many pieces "
    f"in at most {_MOST_ROWS} rows; an axis must hold whole pieces and end within its length; and "
    "the gap between pieces in UB must be whole blocks",
    consequence="Other elements are moved",
    fix="make end_index the last element of the last piece",
)
SHORT_STEPS = Rule(
    "Along the innermost axis there may be at most 4095 pieces, and the gap between them in GM "
    "must be below 65536 blocks. If it is not whole blocks, it must be below 65536 bytes, and so "
    "must a piece that is loaded",
    consequence="The library keeps these in narrow fields, so other elements are moved",
    fix="copy the rows with @data_copy_pad",
    severity="warning",
)
_API = Api(
    "SliceInfo",
    "copy/data_copy_slices",
    pipes=(Pipe.MTE2, Pipe.MTE3),
    constraints=(SLICES_MATCH, SHORT_STEPS, PATH_EXISTS, MATCHING_TYPES, WRITABLE, *OPERAND_RULES),
    decided_by="impl/basic_api/kernel_operator_data_copy_intf_impl.h",
)
_AS_DATA_COPY = Api("data_copy", _API.page)


@_API
@dataclass(slots=True)
class SliceInfo:
    """The pieces that a copy takes along one axis, of which the innermost comes first.

    They lie from `start_index` to `end_index` inclusive, with `stride` elements between them. A
    piece is `burst_len` blocks of 32 bytes on the innermost axis, and one element on the others.
    `shape_value` is the axis's length; 0 takes it from the tensor's shape.
    """

    start_index: SupportsIndex = 0
    end_index: SupportsIndex = BLOCK_BYTES - 1
    stride: SupportsIndex = 0
    burst_len: SupportsIndex = BLOCK_BYTES
    shape_value: SupportsIndex = 0


def _places(tensor: Any, axes: Sequence[SliceInfo], shaped: bool) -> list[range] | None:
    """Where each piece starts along each axis, in bytes; None if the pieces do not fit."""
    step, places = tensor.dtype.itemsize, []
    for number, axis in enumerate(axes):
        start, end, gap = index(axis.start_index), index(axis.end_index), index(axis.stride)
        length = index(axis.shape_value if shaped else tensor.get_shape_info().shape(number))
        piece = 1 if number else index(axis.burst_len) * BLOCK_BYTES // step
        whole = piece > 0 and gap >= 0 and (number or (end + 1 - start + gap) % (piece + gap) == 0)
        if not whole or not 0 <= start <= end <= length:
            return None
        places.append(range(start * step, (end + 1) * step, (piece + gap) * step))
        step *= length
    return places


def _check_steps(core: Core, pieces: int, size: int, gm_gap: int, pipe: Pipe) -> None:
    unit = 1 if gm_gap % BLOCK_BYTES else BLOCK_BYTES
    long_gap = pieces > 1 and gm_gap // unit > 0xFFFF
    if pieces > 4095 or long_gap or (unit == 1 and pipe is Pipe.MTE2 and size > 0xFFFF):
        SHORT_STEPS.broken(core, f"{pieces} pieces of {size} bytes are {gm_gap} bytes apart")


def copy_slices(
    core: Core, dst: Tensor, src: Tensor, into: Sequence[SliceInfo], out_of: Sequence[SliceInfo]
) -> None:
    core.api = _AS_DATA_COPY
    pipe = path_pipe(core, dst, src)
    if pipe is None or not same_type(core, dst, src):
        return
    if {dst.buffer.memory.space, src.buffer.memory.space} != {Space.GM, Space.UB}:
        PATH_EXISTS.broken(core, "slices go between GM and UB")
        return
    if not 0 < len(into) == len(out_of) <= _MOST_AXES:
        SLICES_MATCH.broken(core, f"dst has {len(into)} axes and src has {len(out_of)}")
        return
    shaped, size = bool(out_of[0].shape_value), index(out_of[0].burst_len) * BLOCK_BYTES
    written, read = _places(dst, into, shaped), _places(src, out_of, shaped)
    if not written or not read:
        SLICES_MATCH.broken(core, f"the pieces do not fit an axis of {'src' if written else 'dst'}")
        return
    counts = [(len(side[0]), math.prod(map(len, side[1:]))) for side in (written, read)]
    dst_gap, src_gap = written[0].step - size, read[0].step - size
    ub_gap, spare = divmod(dst_gap if pipe is Pipe.MTE2 else src_gap, BLOCK_BYTES)
    same = counts[0] == counts[1] and index(into[0].burst_len) * BLOCK_BYTES == size
    if not same or spare or counts[0][1] > _MOST_ROWS:
        SLICES_MATCH.broken(core, f"dst has {counts[0]} pieces and rows, and src {counts[1]}")
        return
    _check_steps(core, counts[0][0], size, src_gap if pipe is Pipe.MTE2 else dst_gap, pipe)
    rows = (itertools.product(*side[:0:-1], side[0][:1]) for side in (written, read))
    for target, source in zip(*rows, strict=True):
        operands = core, shifted(dst, sum(target)), shifted(src, sum(source))
        if pipe is Pipe.MTE2:
            load_rows(*operands, (len(read[0]), size, src_gap, ub_gap))
        else:
            store_rows(*operands, (len(read[0]), size, ub_gap, dst_gap))


cpp_struct(
    SliceInfo,
    """struct SliceInfo {
    uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0;
    SliceInfo(startIndex, endIndex, stride, burstLen, shapeValue = 0);
}""",
)
