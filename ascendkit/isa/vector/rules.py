"""The constraints and type sets that vector instructions share."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510, Architecture
from ascendkit.hardware.units import CoreKind, Space
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import SUPPORTED_TYPE, Api, InRange, Rule, runs_on
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import NEGATIVE_LENGTH_FIX, OPERAND_RULES, Tensor, space_of
from ascendkit.isa.vector.params import Stride
from ascendkit.machine.core import Core

F = TypeVar("F", bound=Callable[..., object])
Types = dict[Architecture, tuple[DataType, ...]]

FLOATS = (dtypes.float16, dtypes.float32)
INT8S = (dtypes.int8, dtypes.uint8)
INT16S = (dtypes.int16, dtypes.uint16)
INT32S = (dtypes.int32, dtypes.uint32)
INT64S = (dtypes.int64, dtypes.uint64)
FLOAT8S = (*dtypes.FLOAT8, dtypes.float8_e8m0fnu)
NUMBERS = (dtypes.int16, dtypes.int32, *FLOATS)
MOVABLE = (*INT16S, *INT32S, *FLOATS, dtypes.bfloat16)
"""What an instruction that only moves elements takes on every architecture."""


def types(common: Sequence[DataType], *only_3510: DataType) -> Types:
    """The `dtypes` of an API, to which 3510 may add."""
    return {ARCH_2201: tuple(common), ARCH_3510: (*common, *only_3510)}


def only_3510(*supported: DataType) -> Types:
    return {ARCH_3510: supported}


def library_file(topic: str, architecture: Architecture = ARCH_2201) -> str:
    """Where the vendor implements `topic` for an architecture. The other's file is beside it."""
    folder = {ARCH_2201: "dav_c220", ARCH_3510: "dav_3510"}[architecture]
    return f"impl/basic_api/{folder}/kernel_operator_{topic}_impl.h"


TRUNCATED = "The field is truncated, so other elements are processed"
STRIDE_FIX = "check the unit in which the stride counts; if it is still too long, split the call"
IN_UB = Rule(
    "Every operand of a vector instruction must be in UB, at `VECIN`, `VECOUT` or `VECCALC`",
    consequence="The kernel does not compile, or the address is taken as one in UB",
    fix="bring the data into UB with data_copy first",
)
COUNT = InRange("count", 0, 2**31 - 1, consequence=TRUNCATED, fix=NEGATIVE_LENGTH_FIX)
REPEATS = InRange(
    "repeat_times", 0, 255, consequence=TRUNCATED, fix="split the call, or pass a count"
)
MASK = Rule(
    "`mask` may select only the lanes of one repeat: 128 of a 16-bit type, 64 of a 32-bit type",
    consequence="Lanes beyond the repeat are not processed",
    fix="cover more elements with more repeats, or pass a count",
)
COUNT_ONLY = Rule(
    "8-bit and 64-bit types take only the form with a count",
    consequence="The kernel does not compile",
    fix="pass a count instead of a mask and strides",
)
BLOCK_STRIDE = InRange("blk_stride", 0, 255, consequence=TRUNCATED, fix=STRIDE_FIX)
LONG_BLOCK_STRIDE = InRange("blk_stride", 0, 65535, consequence=TRUNCATED, fix=STRIDE_FIX)
REPEAT_STRIDE = InRange("rep_stride", 0, 255, consequence=TRUNCATED, fix=STRIDE_FIX)
LONG_REPEAT_STRIDE = InRange("rep_stride", 0, 65535, consequence=TRUNCATED, fix=STRIDE_FIX)
DISTINCT_BLOCKS = Rule(
    "The destination's block stride must not be 0 when a repeat writes several blocks",
    consequence="The result is undefined",
    fix="use a block stride of 1",
)
APART = Rule(
    "The destination must not overlap the source",
    consequence="Elements are overwritten before they are read",
    fix="write to another buffer",
)
MASK_KNOWN = Rule(
    "A call with `is_set_mask=False` must not rely on the mask that another instruction left, or "
    "was expected to leave",
    consequence="On 2201 some library calls leave a mask of their own. On 3510 a count or a "
    "number of lanes leaves the register as it was",
    fix="call @set_vector_mask or @reset_mask before this call",
    severity="warning",
)
MODE_KNOWN = Rule(
    "Counter mode must be ended with `set_mask_norm`, and not by a call with a count",
    consequence="3510 stays in counter mode, although the API reference says otherwise, so this "
    "mask is a total and the repeats are ignored",
    fix="call @set_mask_norm after the last call in counter mode",
    architectures=(ARCH_3510,),
    severity="warning",
)
TOTAL_IN_A_LIST = Rule(
    "In counter mode, a call that sets its own mask must get the total as `[total, 0]`",
    consequence="The library turns a plain number into that many bits whatever the mode, and the "
    "device reads those bits as a far larger total",
    fix="pass `[total, 0]`, or call @set_vector_mask and pass `is_set_mask=False`",
    architectures=(ARCH_2201,),
    severity="warning",
)
OWN_MASK = Rule(
    "`is_set_mask` must be true for `select`. On 3510 so it must for `compare` into a tensor, "
    "except with a bit mask in normal mode",
    consequence="The library ignores it and uses `mask`, so a placeholder of 0 selects nothing",
    fix="pass the real mask, or use a form that has none",
    severity="warning",
)
WIDE_BY_COUNT = Rule(
    "64-bit sources take only the form with a count",
    consequence="The kernel does not compile",
    fix="pass a count instead of a mask and strides",
    architectures=(ARCH_3510,),
    severity="warning",
)
NORMAL_MODE = Rule(
    "With a count, this call must not be made in counter mode",
    consequence="The library issues masks and repeats without leaving that mode, so other "
    "elements are processed",
    fix="call @set_mask_norm first",
    architectures=(ARCH_2201,),
    severity="warning",
)

SOME_ELEMENTS = Rule(
    "The count and the number of repeats should not be 0",
    consequence="The library builds this call from register instructions, and the vendor does not "
    "promise that it then leaves `dst` alone, as the model does",
    fix="skip the call when there is nothing to do",
    architectures=(ARCH_3510,),
    severity="warning",
)
TENSOR_RULES = (IN_UB, *OPERAND_RULES)
SPAN_RULES = (COUNT, REPEATS, SOME_ELEMENTS, MASK, MASK_KNOWN, MODE_KNOWN, TOTAL_IN_A_LIST)
_AIV, _UB = CoreKind.AIV, Space.UB


def publish(api: Api, function: F, doc: str) -> F:
    """Register a function that was made for `api` by its family, under that API's name."""
    function.__name__ = function.__qualname__ = api.name.rpartition(".")[2]
    function.__doc__ = doc
    return api(function)


def on_vector_core(core: Core, roles: Sequence[str], tensors: Sequence[Tensor]) -> bool:
    """Whether this core is to run a vector instruction, and its operands are where they must be."""
    if core.kind is not _AIV:
        return runs_on(core, _AIV)
    for position, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor) or tensor.buffer.memory.space is not _UB:
            role = roles[position]
            return IN_UB.broken(core, f"{role} is in {space_of(tensor, role).name}")
    return True


def of_one_type(core: Core, roles: Sequence[str], tensors: Sequence[Tensor]) -> bool:
    """Whether the operands share a type, which the running API supports."""
    dtype = tensors[0].dtype
    for role, tensor in zip(roles, tensors, strict=False):
        if tensor.dtype is not dtype:
            return SAME_TYPE.broken(core, f"{roles[0]} is {dtype} and {role} is {tensor.dtype}")
    return bool(core.api.accepts(core, dtype))


def admitted(core: Core, roles: Sequence[str], tensors: Sequence[Tensor], alike: int) -> bool:
    """Whether to run an instruction whose first `alike` operands must have one supported type."""
    return on_vector_core(core, roles, tensors) and of_one_type(core, roles, tensors[:alike])


def has_type(core: Core, tensor: Tensor, role: str, *allowed: DataType) -> bool:
    """Whether an operand that holds offsets or bits has one of its own types."""
    names = " or ".join(map(str, allowed))
    return tensor.dtype in allowed or SUPPORTED_TYPE.broken(
        core, f"{role} is {tensor.dtype}, where {names} is needed"
    )


def strides_fit(core: Core, strides: Sequence[Stride], block: InRange, repeat: InRange) -> bool:
    for block_stride, repeat_stride in strides:
        if not (block.holds(core, block_stride) and repeat.holds(core, repeat_stride)):
            return False
    return True


def takes_masks(core: Core, dtype: DataType) -> bool:
    return dtype.itemsize in (2, 4) or COUNT_ONLY.broken(core, f"got {dtype} with a mask")
