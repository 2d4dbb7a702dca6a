"""The kernel language: pyasc's names, arguments and meaning, run by the model."""

# Each import below is an export.
# ruff: noqa: F401

import sys as _sys
import typing as _typing
from importlib import import_module as _import_module

from ascendkit.asc import runtime
from ascendkit.asc.auto_tensors import LocalTensorAuto
from ascendkit.asc.constants import ConstExpr
from ascendkit.asc.exports import exported as _exported
from ascendkit.asc.inner_modules import mirror as _mirror
from ascendkit.asc.jit import jit
from ascendkit.asc.loops import range, static_range
from ascendkit.asc.unmodelled import stand_ins as _stand_ins
from ascendkit.isa.copies.atomics import (
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
    set_atomic_type,
)
from ascendkit.isa.copies.data_copy import DataCopyEnhancedParams, data_copy, data_copy_l1_to_ub
from ascendkit.isa.copies.fractals import Nz2NdParamsFull
from ascendkit.isa.copies.padded import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    data_copy_pad,
    set_pad_value,
)
from ascendkit.isa.copies.runs import DataCopyParams
from ascendkit.isa.copies.slices import SliceInfo
from ascendkit.isa.cube.fixpipe import fixpipe
from ascendkit.isa.cube.fixpipe_registers import set_fix_pipe_pre_quant_flag
from ascendkit.isa.cube.image_registers import (
    set_load_data_boundary,
    set_load_data_padding_value,
    set_load_data_repeat,
)
from ascendkit.isa.cube.loads import load_data, load_data_with_transpose
from ascendkit.isa.cube.mmad import (
    mmad,
)
from ascendkit.isa.cube.modes import set_hf32_mode, set_hf32_trans_mode, set_mm_layout_transform
from ascendkit.isa.cube.params import (
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsArch3510,
    FixpipeParamsV220,
    InitConstValueParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
    MmadParams,
    Nd2NzParams,
)
from ascendkit.isa.cube.sparse import load_data_with_sparse, mmad_with_sparse
from ascendkit.isa.cube.staging import init_const_value
from ascendkit.isa.dtypes import (
    DataType,
    bfloat16,
    bit,
    bool_,
    double,
    float16,
    float32,
    float64,
    float_,
    half,
    int1,
    int8,
    int16,
    int32,
    int64,
    int_,
    uint8,
    uint16,
    uint32,
    uint64,
    void,
)
from ascendkit.isa.enums import (
    CMPMODE,
    AippInputFormat,
    AtomicDtype,
    AtomicOp,
    BatchMode,
    BatchOutMode,
    BlockMode,
    CacheLine,
    CacheMode,
    CacheRwMode,
    CO2Layout,
    CubeFormat,
    DataFormat,
    DcciDst,
    DeqScale,
    GatherMaskMode,
    HardEvent,
    Hardware,
    IterateMode,
    IterateOrder,
    LayoutMode,
    MaskMode,
    MatmulConfigMode,
    MatmulPolicy,
    MemDsbT,
    PipeID,
    QuantModes,
    ReduceOrder,
    RoundMode,
    ScheduleType,
    SelMode,
    TPosition,
    TransposeType,
    pad_t,
)
from ascendkit.isa.memory.placed_tensors import LocalMemAllocator
from ascendkit.isa.memory.pools import TBuf, TBufPool, TPipe, get_tpipe_ptr
from ascendkit.isa.memory.queues import TQue, TQueBind
from ascendkit.isa.memory.shapes import ShapeInfo, array, get_shape_size
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.isa.scalar.caches import (
    data_cache_clean_and_invalid,
    data_cache_preload,
    icache_preload,
    init_soc_state,
)
from ascendkit.isa.scalar.debugging import (
    dump_acc_chk_point,
    dump_tensor,
    printf,
    static_assert,
    trap,
)
from ascendkit.isa.scalar.functions import (
    count_bits_cnt_same_as_sign_bit,
    scalar_cast,
    scalar_count_leading_zero,
    scalar_get_count_of_value,
    scalar_get_sff_value,
)
from ascendkit.isa.scalar.structs import Field, Struct, StructField
from ascendkit.isa.scalar.system import (
    DEFAULT_C0_SIZE,
    ONE_BLK_SIZE,
    TOTAL_L0C_SIZE,
    TOTAL_L1_SIZE,
    ascend_is_aic,
    ascend_is_aiv,
    get_block_idx,
    get_block_num,
    get_data_block_size_in_bytes,
    get_sub_block_idx,
    get_sub_block_num,
    get_system_cycle,
    get_task_ratio,
    property,
)
from ascendkit.isa.scalar.values import ceildiv, number
from ascendkit.isa.sync.cross_core import cross_core_set_flag, cross_core_wait_flag
from ascendkit.isa.sync.flags import data_sync_barrier, pipe_barrier, set_flag, wait_flag
from ascendkit.isa.sync.sync_all import sync_all
from ascendkit.isa.sync.through_gm import (
    ib_set,
    ib_wait,
    init_determine_compute_workspace,
    notify_next_block,
    wait_pre_block,
)
from ascendkit.isa.vector.arithmetic import (
    abs,
    add,
    add_relu,
    adds,
    axpy,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    div,
    exp,
    fused_mul_add,
    fused_mul_add_relu,
    leaky_relu,
    ln,
    max,
    maxs,
    min,
    mins,
    mul,
    mul_add_dst,
    muls,
    reciprocal,
    relu,
    rsqrt,
    shift_left,
    shift_right,
    sqrt,
    sub,
    sub_relu,
)
from ascendkit.isa.vector.casts import (
    add_deq_relu,
    add_relu_cast,
    cast,
    mul_cast,
    sub_relu_cast,
)
from ascendkit.isa.vector.compaction import (
    GatherMaskParams,
    gather_mask,
    get_gather_mask_remain_count,
)
from ascendkit.isa.vector.comparisons import compare, compare_scalar, get_cmp_mask, set_cmp_mask
from ascendkit.isa.vector.dequantisation import VdeqInfo, cast_deq, set_deq_scale
from ascendkit.isa.vector.fills import BrcbRepeatParams, brcb, create_vec_index, duplicate
from ascendkit.isa.vector.gathers import GatherRepeatParams, gather, gatherb, scatter
from ascendkit.isa.vector.interpolation import bilinear_interpolation
from ascendkit.isa.vector.masks import reset_mask, set_mask_count, set_mask_norm, set_vector_mask
from ascendkit.isa.vector.moves import CopyRepeatParams, copy
from ascendkit.isa.vector.params import BinaryRepeatParams, UnaryRepeatParams
from ascendkit.isa.vector.reductions import (
    block_reduce_max,
    block_reduce_min,
    block_reduce_sum,
    pair_reduce_sum,
    repeat_reduce_sum,
    whole_reduce_max,
    whole_reduce_min,
    whole_reduce_sum,
)
from ascendkit.isa.vector.retired import mrg_sort4, proposal_concat, proposal_extract, rp_sort16
from ascendkit.isa.vector.selection import select
from ascendkit.isa.vector.sorting import (
    MrgSort4Info,
    MrgSortSrcList,
    get_mrg_sort_result,
    get_sort_len,
    get_sort_offset,
    mrg_sort,
    sort32,
)
from ascendkit.isa.vector.tensor_reductions import reduce_max, reduce_min, reduce_sum
from ascendkit.isa.vector.transposes import (
    TransDataTo5HDParams,
    TransposeParamsExt,
    trans_data_to_5hd,
    transpose,
)

language = _mirror(_sys.modules[__name__])

__all__ = _exported(globals(), "adv", "lib", "runtime", "sort")


def __dir__() -> list[str]:
    return __all__


if _typing.TYPE_CHECKING:  # A type checker should still catch misspelt names.
    from ascendkit.asc import adv, lib
    from ascendkit.library.sorting.sort import sort
else:

    def __getattr__(name):
        # These two are a quarter of the language, and most kernels can start without them.
        if name in ("adv", "lib"):
            return _import_module(f"{__name__}.{name}")
        if name == "sort":  # The library builds it, although pyasc has it here.
            return _import_module("ascendkit.library.sorting.sort").sort
        return _stand_ins()(name)
