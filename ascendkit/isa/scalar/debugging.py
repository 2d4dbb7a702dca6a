"""Printing from a kernel, and stopping one.

Printing takes no modelled time and orders no pipe, so it cannot hide a race.
"""

import math
import re
import sys
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import CoreKind, Space
from ascendkit.isa import narrow
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType, float32, int32, uint64
from ascendkit.isa.memory.operands import IN_BOUNDS, Tensor, region, space_of
from ascendkit.isa.memory.shapes import ShapeInfo
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.isa.scalar.values import NOT_COMPUTED, Scalar, Unknown, materialize
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import Core

FORMAT_MATCHES = Rule(
    "The format needs one `%d`, `%i`, `%u`, `%x`, `%p`, `%f` or `%s` for each value, of its type",
    consequence="The device prints other numbers, or nothing",
    fix="use `%d` for an integer and `%f` for a float, and print a tensor with dump_tensor",
    severity="warning",
)
NOT_REACHED = Rule("A kernel that succeeds must not reach `trap`", consequence="The core stops")

DUMP_WORKS = Rule(
    "A dump should take at most 30 KiB, from GM, UB, L1 or L0C, or on 3510 from the bias table or "
    "the Fixpipe buffer",
    consequence="The device prints nothing",
    fix="dump a part of the tensor, or its source in L1",
    severity="warning",
)

_DUMPS = "impl/basic_api/kernel_operator_dump_tensor_intf_impl.h"
_PRINTF = Api("printf", "debug/printf", constraints=(FORMAT_MATCHES,), decided_by=_DUMPS)
_DUMP_TENSOR, _DUMP_FROM = (
    Api(name, "debug/dump_tensor", constraints=(IN_BOUNDS, DUMP_WORKS), decided_by=_DUMPS)
    for name in ("dump_tensor", "dump_acc_chk_point")
)
_TRAP = Api(
    "trap",
    "debug/trap",
    constraints=(NOT_REACHED,),
    decided_by="impl/basic_api/kernel_operator_sys_var_intf_impl.h",
)
_MARK = Api("profiling_mark", "debug/profiling_marks", decided_by=_DUMPS)
_MOST_DUMPED = 30 * 1024
_TABLE_NAMES = {Space.BT: "BIAS", Space.FB: "FIXBUF"}
_KEPT_BY_FIXPIPE = 0x7FE0_FFFF_E0FF
"""The bits of a quantisation parameter that the Fixpipe buffer holds."""
_CONVERSION = re.compile(r"%([-+ #0]*\d{0,3}(?:\.\d{1,3})?)[hlz]{0,2}([diuxXpfegs%])")


def _formatted(core: Core, flags: str, letter: str, given: object) -> str:
    value = materialize(given)
    if isinstance(value, GlobalAddress):
        value = Scalar(value.buffer.memory.address + value.offset, DataType("uint64"))
    if isinstance(value, Unknown):
        return NOT_COMPUTED
    if letter == "s" and isinstance(value, str):
        return f"%{flags}s" % value
    if isinstance(value, Scalar) and letter in ("diuxXp" if value.dtype.integral else "feg"):
        if letter in "difeg":
            return str(f"%{flags}{letter}" % value.value)
        unsigned = value.value % (1 << max(value.dtype.bitwidth, int32.bitwidth))
        return hex(unsigned) if letter == "p" else f"%{flags}{letter}" % unsigned
    kind = value.dtype if isinstance(value, Scalar) else type(value).__name__
    FORMAT_MATCHES.broken(core, f"%{letter} is given a value of type {kind}")
    return str(value)


@_PRINTF
def printf(desc: str, *params: object) -> None:
    """Print to standard output, with a format as in C. No newline is added.

    Cores take turns, so their lines come in the same order on every run.
    """
    core = _PRINTF.enter()
    if not isinstance(desc, str):
        raise TypeError(f"printf takes a format string first, not {type(desc).__name__}")
    wanted = sum(match[2] != "%" for match in _CONVERSION.finditer(desc))
    if wanted != len(params):
        FORMAT_MATCHES.broken(core, f"it takes {wanted} values and is given {len(params)}")
    values = list(params)

    def fill(match: re.Match[str]) -> str:
        if match[2] == "%":
            return "%"
        return _formatted(core, match[1], match[2], values.pop(0)) if values else match[0]

    sys.stdout.write(_CONVERSION.sub(fill, desc))


def _dump(core: Core, tensor: Tensor, desc: int, count: int, shape: tuple[int, ...]) -> None:
    space = space_of(tensor, "tensor")
    if space is not Space.GM and (space is Space.UB) != (core.kind is CoreKind.AIV):
        return
    size = tensor.dtype.bytes_of(count)
    unreadable = space in _TABLE_NAMES and not core.architecture.dumps_tables
    if size > _MOST_DUMPED or unreadable or space in (Space.L0A, Space.L0B):
        DUMP_WORKS.broken(core, f"it takes {size} bytes from {space.name}")
    address = tensor.offset + (tensor.buffer.memory.address if space is Space.GM else 0)
    print(
        f"DumpTensor: desc={desc}, addr={address:#x}, data_type={tensor.dtype}, "
        f"position={_TABLE_NAMES.get(space, space.name)}, dump_size={count}, core={core.id.name}"
    )
    if core.launch.spec.timing_only:
        print(NOT_COMPUTED)
        return
    core.settle()
    values = np.empty(0, tensor.dtype.numpy)
    if count > 0:
        source = region(core, tensor, "tensor", ceil_div(count, tensor.dtype.packing), alignment=1)
        values = narrow.widened(source.open(source.memory.data))[:count]
    if space is Space.FB and tensor.dtype is uint64:
        values = values & np.uint64(_KEPT_BY_FIXPIPE)
    if values.dtype.kind == "V":
        values = values.astype(float32.numpy)
    if shape and min(shape) > 0 and math.prod(shape) <= count:
        values = values[: math.prod(shape)].reshape(shape)
    text: Any = {"all": str}
    print(np.array2string(values, 100, separator=", ", threshold=sys.maxsize, formatter=text))


@_DUMP_TENSOR
def dump_tensor(
    tensor: Tensor,
    desc: SupportsIndex,
    dump_size: SupportsIndex,
    shape_info: ShapeInfo | None = None,
) -> None:
    """Print a tensor's first `dump_size` elements, under a heading with the number `desc`.

    They are shown as every earlier instruction of this core leaves them, in the rows of
    `shape_info` if they fill it. Bytes that nothing has written show as NaN or -1.
    """
    shape = shape_info.padded if shape_info else ()
    _dump(_DUMP_TENSOR.enter(), tensor, index(desc), index(dump_size), shape)


@_DUMP_FROM
def dump_acc_chk_point(
    tensor: LocalTensor | GlobalTensor,
    index: SupportsIndex,
    count_off: SupportsIndex,
    dump_size: SupportsIndex,
) -> None:
    """`dump_tensor` from element `count_off` on, under a heading with the number `index`."""
    _dump(_DUMP_FROM.enter(), tensor[count_off:], int(index), int(dump_size), ())


@_TRAP
def trap() -> None:
    """Stop the launch with an error finding at this line: a kernel's way to assert."""
    NOT_REACHED.stop(_TRAP.enter(), "the kernel has stopped itself")


@Api("static_assert", "debug/trap", decided_by="pyasc/python/asc/language/core/utils.py")
def static_assert(test: object, message: str | None = None) -> None:
    """Raise AssertionError unless a compile-time constant is true."""
    if not test:
        raise AssertionError(message or "static_assert failed")


@_MARK
def profiling_mark() -> None:
    """A mark for the vendor's profiler. It records nothing, since `--profile` times every line."""
    remarks = _MARK.enter().launch.findings.remarks
    if (remark := "has profiling marks, which record nothing here: use --profile") not in remarks:
        remarks.append(remark)


cpp(
    _MARK,
    """
    void PrintTimeStamp(uint32_t descId) => ();
    void MetricsProfStart();
    void MetricsProfStop();
    [[3510]] <pipe_t pipe, uint16_t index> void MarkStamp() => ();
    [[3510]] <pipe_t pipe> void MarkStamp(uint16_t index) => ();
    """,
)
