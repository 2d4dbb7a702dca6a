"""data_copy, which takes its form from its parameters and its destination."""

from collections.abc import Callable
from operator import index
from typing import Any

from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.copies.runs import (
    BLOCK_COUNT,
    BLOCK_LEN,
    COUNT,
    DST_STRIDE,
    SRC_STRIDE,
    WHOLE_BLOCKS,
    DataCopyParams,
    copy_elements,
    copy_runs,
)
from ascendkit.isa.copies.transfers import PATH_EXISTS, SAME_TYPE, across_cores, path_pipe
from ascendkit.isa.cube.checks import MATCHING_TYPES
from ascendkit.isa.cube.fixpipe import copy_out
from ascendkit.isa.cube.params import DataCopyCO12DstParams, Nd2NzParams
from ascendkit.isa.cube.staging import WHOLE_BURSTS, copy_bias, copy_nd_to_nz
from ascendkit.isa.declarations import Api
from ascendkit.isa.memory.operands import OPERAND_RULES, WRITABLE, Tensor
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import Core

DATA_COPY = Api(
    "data_copy",
    "copy/data_copy",
    pipes=(Pipe.MTE2, Pipe.MTE3, Pipe.V, Pipe.MTE1),
    constraints=[
        *(PATH_EXISTS, SAME_TYPE, COUNT, WHOLE_BLOCKS),
        *(BLOCK_COUNT, BLOCK_LEN, SRC_STRIDE, DST_STRIDE, WRITABLE, *OPERAND_RULES),
        *(MATCHING_TYPES, WHOLE_BURSTS),
    ],
)
_FRACTAL_SPACES = frozenset({Space.L0A, Space.L0B, Space.L0C})
_FORMS: dict[type, Callable[[Core, Tensor, Tensor, Any], None]] = {
    Nd2NzParams: copy_nd_to_nz,
    DataCopyCO12DstParams: copy_out,
}


@DATA_COPY
def data_copy(
    dst: Tensor,
    src: Tensor,
    count: Any = None,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: Any = None,
) -> None:
    """Copy `count` elements, or the runs that a parameter struct describes, from `src` to `dst`."""
    core = DATA_COPY.enter()
    how: Any = count if count is not None else repeat_params or intri_params
    if how is None:
        raise TypeError("data_copy needs a count or a parameter struct")
    if form := _FORMS.get(type(how)):
        form(core, dst, src, how)
        return
    pipe = path_pipe(core, dst, src)
    if pipe is None:
        return
    spaces = src.buffer.memory.space, dst.buffer.memory.space
    if Space.L1 in spaces:
        dst = across_cores(core, dst)
    if spaces[1] is Space.BT:
        copy_bias(core, dst, src, how)
    elif not _FRACTAL_SPACES.isdisjoint(spaces):
        PATH_EXISTS.broken(core, "L0A and L0B are filled by load_data, and L0C is read by fixpipe")
    elif dst.dtype is not src.dtype:
        SAME_TYPE.broken(core, f"src is {src.dtype} and dst is {dst.dtype}")
    elif type(how) is DataCopyParams:
        copy_runs(core, pipe, dst, src, how)
    elif type(how).__name__ == "DataCopyExtParams":
        raise TypeError("DataCopyExtParams is for data_copy_pad; data_copy takes DataCopyParams")
    else:
        copy_elements(core, pipe, dst, src, index(how))


for _tensors in ("Local<T> dst, Global<T> src", "Global<T> dst, Local<T> src"):
    cpp(
        DATA_COPY,
        f"""
        <T> void DataCopy({_tensors}, uint32_t count);
        <T> void DataCopy({_tensors}, const DataCopyParams& repeatParams);
    """,
    )
cpp(
    DATA_COPY,
    """
    <T> void DataCopy(Local<T> dst, Local<T> src, uint32_t count);
    <T, U = T> void DataCopy(Local<T> dst, Local<U> src, const DataCopyParams& repeatParams);
""",
)
