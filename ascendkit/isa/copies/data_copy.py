"""data_copy, which takes its form from its parameters and its destination."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import index
from typing import Any, SupportsIndex

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.copies.fractals import Nz2NdParamsFull, store_as_rows
from ascendkit.isa.copies.runs import (
    BLOCK_COUNT,
    BLOCK_LEN,
    COUNT,
    DST_STRIDE,
    SRC_STRIDE,
    STRUCTS,
    WHOLE_BLOCKS,
    DataCopyParams,
    copy_elements,
    copy_runs,
)
from ascendkit.isa.copies.slices import SliceInfo, copy_slices
from ascendkit.isa.copies.transfers import (
    PATH_EXISTS,
    SAME_TYPE,
    TWO_VECTOR_CORES,
    across_cores,
    check_two_vector_cores,
    path_pipe,
)
from ascendkit.isa.cube.checks import MATCHING_TYPES, RIGHT_MEMORY, lies_in
from ascendkit.isa.cube.fixpipe import copy_out
from ascendkit.isa.cube.params import DataCopyCO12DstParams, Dn2NzParams, Nd2NzParams
from ascendkit.isa.cube.staging import WHOLE_BURSTS, copy_nd_to_nz, copy_to_table
from ascendkit.isa.declarations import Api, Rule, not_modelled
from ascendkit.isa.enums import BlockMode, DeqScale, pad_t
from ascendkit.isa.kernel_types import MatmulMode
from ascendkit.isa.memory.operands import OPERAND_RULES, WRITABLE, Tensor, space_of
from ascendkit.isa.signatures import cpp, cpp_struct
from ascendkit.machine.core import Core

OWN_CALL_FOR_UB = Rule(
    "A copy from L1 to UB should use `data_copy_l1_to_ub`",
    consequence="The library's `DataCopy` moves nothing on this path; the model copies to the "
    "first Vector core",
    fix="use @data_copy_l1_to_ub",
    architectures=(ARCH_3510,),
    severity="warning",
)
PLAIN_INTO_TABLES = Rule(
    "A copy into the bias table or the Fixpipe buffer must not have `DataCopyEnhancedParams`",
    consequence="The library moves nothing in that form; the model copies as without them",
    fix="leave them out",
    severity="warning",
)
_RULES = (
    *(PATH_EXISTS, SAME_TYPE, COUNT, WHOLE_BLOCKS),
    *(BLOCK_COUNT, BLOCK_LEN, SRC_STRIDE, DST_STRIDE, WRITABLE, *OPERAND_RULES),
)
_DECIDED_BY = "impl/basic_api/kernel_operator_data_copy_intf_impl.h"
DATA_COPY = Api(
    "data_copy",
    "copy/data_copy",
    pipes=(Pipe.MTE2, Pipe.MTE3, Pipe.V, Pipe.MTE1, Pipe.FIX),
    constraints=(*_RULES, MATCHING_TYPES, WHOLE_BURSTS, OWN_CALL_FOR_UB, PLAIN_INTO_TABLES),
    decided_by=_DECIDED_BY,
)
_L1_TO_UB = Api(
    "data_copy_l1_to_ub",
    "copy/data_copy_l1_to_ub",
    pipes=(Pipe.MTE1,),
    constraints=(*_RULES, RIGHT_MEMORY, TWO_VECTOR_CORES),
    architectures=(ARCH_3510,),
    migration="copy from L1 to GM, and from there to UB on a Vector core",
    decided_by=_DECIDED_BY,
    extension=True,
)
_FRACTAL_SPACES = frozenset({Space.L0A, Space.L0B, Space.L0C})
_TABLES = frozenset({Space.BT, Space.FB})
_FORMS: dict[type, Callable[[Core, Tensor, Tensor, Any], None]] = {
    Nd2NzParams: copy_nd_to_nz,
    Dn2NzParams: copy_nd_to_nz,
    DataCopyCO12DstParams: copy_out,
    Nz2NdParamsFull: store_as_rows,
}
_Params = DataCopyParams | Nd2NzParams | DataCopyCO12DstParams | Nz2NdParamsFull


@Api("DataCopyEnhancedParams", "copy/data_copy", decided_by=STRUCTS)
@dataclass(slots=True)
class DataCopyEnhancedParams:
    """Conversions of earlier architectures. Between GM, L1 and UB the library ignores them all."""

    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value_in: SupportsIndex = 0
    sid_store_mode_in: SupportsIndex = 0
    is_relu_in: SupportsIndex = False
    pad_mode_in: pad_t = pad_t.PAD_NONE
    pad_value_in: SupportsIndex = 0


@DATA_COPY
def data_copy(
    dst: Tensor,
    src: Tensor,
    count: SupportsIndex | _Params | Sequence[SliceInfo] | None = None,
    enhanced_params: DataCopyEnhancedParams | Sequence[SliceInfo] | None = None,
    dim_value: SupportsIndex | None = None,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: _Params | None = None,
    slice_list1: Sequence[SliceInfo] | None = None,
    slice_list2: Sequence[SliceInfo] | None = None,
) -> None:
    """Copy `count` elements, or the runs that a parameter struct describes, from `src` to `dst`."""
    core = DATA_COPY.enter()
    how: Any = count if count is not None else repeat_params or intri_params or slice_list1
    if how is None:
        raise TypeError("data_copy needs a count or a parameter struct")
    relay = core.state(MatmulMode).relay
    if relay is not None and relay(partial(data_copy, count=how), dst, src):
        return
    if form := _FORMS.get(type(how)):
        form(core, dst, src, how)
        return
    if enhanced_params is not None or slice_list2 is not None:
        more = slice_list2 or enhanced_params
        if isinstance(how, Sequence) and isinstance(more, Sequence):
            axes = len(how) if dim_value is None else index(dim_value)
            copy_slices(core, dst, src, how[:axes], more[:axes])
            return
        if type(how) is not DataCopyParams or type(more) is not DataCopyEnhancedParams:
            raise TypeError("data_copy takes a count, or its strides in one DataCopyParams")
        if space_of(dst, "dst") is Space.L0C and space_of(src, "src") is Space.L1:
            not_modelled(core, "data_copy from L1 to L0C", "add a bias from the bias table")
        if space_of(dst, "dst") in _TABLES:
            PLAIN_INTO_TABLES.broken(core, "it has them")
    pipe = path_pipe(core, dst, src)
    if pipe is None:
        return
    spaces = src.buffer.memory.space, dst.buffer.memory.space
    if Space.L1 in spaces:
        if spaces[1] in _TABLES:
            copy_to_table(core, dst, src, how)
            return
        if spaces[1] is Space.UB:
            OWN_CALL_FOR_UB.broken(core, "src is in L1 and dst in UB")
        dst = across_cores(core, dst)
    if _FRACTAL_SPACES.isdisjoint(spaces):
        _copy_plainly(core, pipe, dst, src, how)
    else:
        PATH_EXISTS.broken(core, "L0A and L0B are filled by load_data, and L0C is read by fixpipe")


def _copy_plainly(core: Core, pipe: Pipe, dst: Tensor, src: Tensor, how: Any) -> None:
    if dst.dtype is not src.dtype:
        SAME_TYPE.broken(core, f"src is {src.dtype} and dst is {dst.dtype}")
    elif type(how) is DataCopyParams:
        copy_runs(core, pipe, dst, src, how)
    elif type(how).__name__ == "DataCopyExtParams":
        raise TypeError("DataCopyExtParams is for data_copy_pad; data_copy takes DataCopyParams")
    else:
        copy_elements(core, pipe, dst, src, index(how))


@_L1_TO_UB
def data_copy_l1_to_ub(
    dst: Tensor, src: Tensor, count: SupportsIndex | DataCopyParams, sub_block_id: SupportsIndex = 0
) -> None:
    """On a Cube core, copy from L1 to the UB of its Vector core `sub_block_id`."""
    core = _L1_TO_UB.enter()
    check_two_vector_cores(core)
    placed = lies_in(core, dst, "dst", (Space.UB,)) and lies_in(core, src, "src", (Space.L1,))
    if placed and (pipe := path_pipe(core, dst, src)) is not None:
        _copy_plainly(core, pipe, across_cores(core, dst, index(sub_block_id)), src, count)


def _copy_to_nz(dst: Tensor, src: Tensor, params: Nd2NzParams, small_c0: bool) -> None:
    if small_c0 and space_of(dst, "dst") is Space.L1:
        copy_nd_to_nz(DATA_COPY.enter(), dst, src, params, small_c0)
    else:
        data_copy(dst, src, params)


cpp_struct(
    DataCopyEnhancedParams,
    """struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0 => _;
    uint8_t sidStoreMode = 0 => _;
    bool isRelu = false => _;
    pad_t padMode = pad_t::PAD_NONE => _;
    uint64_t padValue = 0 => _;
    uint64_t deqTensorAddr = 0 => _;
    DataCopyEnhancedParams(blockMode, deqScale, deqValue, sidStoreMode, isRelu, padMode, padValue);
}""",
)
for _tensors in ("Local<T> dst, Global<T> src", "Global<T> dst, Local<T> src"):
    cpp(
        DATA_COPY,
        f"""
        <T> void DataCopy({_tensors}, uint32_t count);
        <T> void DataCopy({_tensors}, const DataCopyParams& repeatParams);
        <T> void DataCopy({_tensors}, const DataCopyParams& intriParams,
            const DataCopyEnhancedParams& enhancedParams);
        <T> void DataCopy({_tensors}, const SliceInfo dstSliceInfo[dimValue],
            const SliceInfo srcSliceInfo[dimValue], uint32_t dimValue = 1);
        """,
    )
cpp(
    DATA_COPY,
    """
    <T> void DataCopy(Local<T> dst, Local<T> src, uint32_t count);
    <T, U = T> void DataCopy(Local<T> dst, Local<U> src, const DataCopyParams& repeatParams);
    <T, U = T> void DataCopy(Local<T> dst, Local<U> src, const DataCopyParams& intriParams,
        const DataCopyEnhancedParams& enhancedParams);
    [[2201]] <T> void DataCopy(Local<T> dst, Global<T> src, const Nd2NzParams& intriParams);
    [[3510]] <T, bool enableSmallC0 = false> void DataCopy(Local<T> dst, Global<T> src,
        const Nd2NzParams& intriParams) => to_nz(dst, src, intriParams, enableSmallC0);
    [[3510]] <T, bool enableSmallC0 = false> void DataCopy(Local<T> dst, Global<T> src,
        const Dn2NzParams& intriParams) => to_nz(dst, src, intriParams, enableSmallC0);
    <T> void DataCopy(Local<T> dst, Local<T> src, const Nd2NzParams& intriParams);
    <T> void DataCopy(Global<T> dst, Local<T> src, const Nz2NdParamsFull& intriParams);
    <T, U> void DataCopy(Global<T> dst, Local<U> src, const DataCopyCO12DstParams& intriParams);
    <T, U> void DataCopy(Local<T> dst, Local<U> src, const DataCopyCO12DstParams& intriParams);
    """,
    to_nz=_copy_to_nz,
)
for _how in ("uint32_t count", "const DataCopyParams& repeatParams"):
    cpp(
        _L1_TO_UB,
        f"<T, uint8_t subBlockId = 0> void DataCopyL1ToUB(Local<T> dst, Local<T> src, {_how});",
    )
