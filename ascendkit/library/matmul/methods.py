"""The Matmul object's calls: their constraints, and their C++ forms."""

from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import Api, Constraint
from ascendkit.isa.memory.operands import IN_BOUNDS
from ascendkit.isa.signatures import cpp
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.declaration import RESULT_TYPES

_CLIENT = "include/adv_api/matmul/matmul_client.h"
_DETAIL = "impl/adv_api/detail/matmul"
_OBJECT = f"{_DETAIL}/matmul_impl_base.h"
_SERVER = f"{_DETAIL}/kfc/matmul_server_impl_c220.h"
_QUANT = f"{_DETAIL}/stage/copy_cube_out/quant/quant_processor_fixpipe.h"

_CUBE_PIPES = (Pipe.S, Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX)
_TENSOR = (rules.AS_DECLARED, rules.DECLARED_PLACE, rules.POSITIONS, rules.WORKSPACE)
_STARTING = (
    *(rules.OPERANDS_SET, rules.SET_AGAIN, rules.QUANTISED, rules.LONG_ROWS, rules.ENDED),
    *(rules.BIAS_AGAIN, rules.ENABLED, rules.SUPPORTED_MODE, rules.DOCUMENTED_USE, IN_BOUNDS),
    *(rules.TRANSPOSED_AGAIN, rules.CONSTANT_SHARE),
)
_WRITING = (*_TENSOR, rules.ATOMIC_MODE, rules.PITCH_IN_UB)
_PAIRED = (rules.SHARE_FITS, rules.SHARE_SAME, rules.SHARE_PAIRED, rules.SHARE_BOTH_TO_GM)
_BATCHED = (
    *(rules.BATCHES, rules.BATCH_AS_TILED, rules.BATCH_FITS),
    *(*_STARTING, *_WRITING, rules.AWAITED_IN_UB),
)
TILING_RULES = (
    *(rules.VALID_TILING, rules.FILLED_IN, rules.MDL_DEPTH, rules.MDL_STEPS),
    *(rules.AS_CONFIGURED, rules.TILING_FITS, rules.DOCUMENTED_USE),
)

MATMUL = Api(
    "adv.Matmul",
    "matmul/matmul",
    dtypes={architecture: tuple(types) for architecture, types in RESULT_TYPES.items()},
    constraints=(
        *(rules.TYPES, rules.POSITIONS, rules.FORMATS),
        *(rules.SUPPORTED_MODE, rules.DOCUMENTED_USE),
    ),
    decided_by=f"{_DETAIL}/utils/matmul_utils.h",
)


def _method(
    name: str,
    page: str,
    decided_by: str,
    signatures: str,
    *constraints: Constraint,
    pipes: tuple[Pipe, ...] = (),
) -> Api:
    """A method, which like every other needs a registered object."""
    api = Api(
        f"adv.Matmul.{name}",
        f"matmul/{page}",
        pipes=pipes,
        constraints=(rules.REGISTERED, *constraints),
        decided_by=decided_by,
    )
    cpp(api, signatures, header="matmul")
    return api


INIT = _method(
    "init",
    "register_matmul",
    f"{_DETAIL}/param/matmul_shape_tiling.h",
    """
    void Matmul::InitWith(const TCubeTiling& tiling) => self.init(tiling);
    void Matmul::InitWith() => self.init(None);
    """,
    *(*TILING_RULES, rules.SET_LAST),
)
SET_A, SET_B = (
    _method(
        f"set_tensor_{side.lower()}",
        "operands",
        f"{_DETAIL}/stage/copy_cube_in/base/copy_cube_in_params_base.h",
        f"""
        void Matmul::SetTensor{side}(Global<Src{side}T> gm, bool isTranspose{side} = false);
        void Matmul::SetTensor{side}(Local<Src{side}T> matrix, bool isTranspose{side} = false);
        void Matmul::SetTensor{side}(Src{side}T scalar);
        """,
        *(*_TENSOR, rules.NUMBER_AS_A, rules.DOCUMENTED_USE),
    )
    for side in "AB"
)
SET_SCALE_A, SET_SCALE_B = (
    _method(
        f"set_tensor_scale_{side.lower()}",
        "operands",
        f"{_DETAIL}/stage/copy_cube_in/copy_tile_to_cube/data_copy_wrapper_mx.h",
        f"""
        void Matmul::SetTensorScale{side}(Global<fp8_e8m0_t> gm, bool isTranspose = {default});
        void Matmul::SetTensorScale{side}(Local<fp8_e8m0_t> matrix, bool isTranspose = {default});
        """,
        *_TENSOR,
    )
    for side, default in (("A", "false"), ("B", "true"))
)
SET_SPARSE_INDEX = _method(
    "set_sparse_index",
    "operands",
    f"{_DETAIL}/stage/copy_cube_in/base/copy_cube_in_mdl_sparse.h",
    "void Matmul::SetSparseIndex(Global<uint8_t> indexGlobal);",
    rules.AS_DECLARED,
)
SET_BIAS = _method(
    "set_bias",
    "operands",
    f"{_DETAIL}/kfc/matmul_server_impl.h",
    """
    void Matmul::SetBias(Global<BiasT> biasGlobal);
    void Matmul::SetBias(Local<BiasT> inputBias);
    """,
    *(rules.TYPES, rules.ENABLED, *_TENSOR),
)
DISABLE_BIAS = _method(
    "disable_bias", "operands", _OBJECT, "void Matmul::DisableBias(); void Matmul::ClearBias();"
)
SET_USER_DEF_INFO = _method(
    "set_user_def_info",
    "operands",
    _CLIENT,
    "void Matmul::SetUserDefInfo(uint64_t tilingPtr);",
    *(rules.ENABLED, rules.SET_LAST),
)
SET_SELF_DEFINE_DATA = _method(
    "set_self_define_data",
    "operands",
    _CLIENT,
    "void Matmul::SetSelfDefineData(uint64_t dataPtr);",
    rules.ENABLED,
)
SET_TAIL = _method(
    "set_tail",
    "shapes",
    _OBJECT,
    "void Matmul::SetTail(int tailM = -1, int tailN = -1, int tailK = -1);",
    rules.ENABLED,
)
SET_SINGLE_SHAPE = _method(
    "set_single_shape",
    "shapes",
    _OBJECT,
    "void Matmul::SetSingleShape(int singleM, int singleN, int singleK);",
)
SET_ORG_SHAPE = _method(
    "set_org_shape",
    "shapes",
    _CLIENT,
    """
    void Matmul::SetOrgShape(int orgM, int orgN, int orgK);
    void Matmul::SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0);
    """,
    *(rules.ENABLED, rules.VALID_TILING, rules.SET_LAST),
)
SET_HF32 = _method(
    "set_hf32",
    "precision",
    _OBJECT,
    "void Matmul::SetHF32(bool enableHF32 = false, int32_t transMode = 0);",
    *(rules.DOCUMENTED_USE, rules.SET_LAST),
)
SET_QUANT_SCALAR = _method(
    "set_quant_scalar",
    "precision",
    _QUANT,
    "void Matmul::SetQuantScalar(uint64_t quantScalar);",
    *(rules.ENABLED, rules.PER_COLUMN_STAYS),
)
SET_QUANT_VECTOR = _method(
    "set_quant_vector",
    "precision",
    _QUANT,
    """
    void Matmul::SetQuantVector(Global<uint64_t> quantTensor);
    void Matmul::SetQuantVector(Local<uint64_t> quantTensor);
    """,
    *(rules.ENABLED, *_TENSOR),
)
SET_WORKSPACE = _method(
    "set_workspace",
    "iterate",
    _CLIENT,
    """
    <T> void Matmul::SetWorkspace(Global<T> addr);
    <T> void Matmul::SetWorkspace(__gm__ const T* addr, int size);
    """,
)
ITERATE = _method(
    "iterate",
    "iterate",
    f"{_DETAIL}/scheduler/base/scheduler_norm_base.h",
    """
    <bool sync = true> bool Matmul::Iterate(bool enPartialSum = false)
        => self.iterate(enPartialSum, sync, None);
    <bool sync = true, typename T> bool Matmul::Iterate(bool enPartialSum, Local<T> localCmatrix)
        => self.iterate(enPartialSum, sync, localCmatrix);
    """,
    *(*_STARTING, rules.PARTIAL_SUM, rules.WORKSPACE, *_PAIRED),
    pipes=_CUBE_PIPES,
)
GET_TENSOR_C = _method(
    "get_tensor_c",
    "iterate",
    f"{_DETAIL}/stage/copy_cube_out/copy_cube_out_fixpipe.h",
    """
    <bool sync = true> void Matmul::GetTensorC(Local<DstT> co2Local, uint8_t enAtomic = 0,
        bool enSequentialWrite = false);
    <bool sync = true> void Matmul::GetTensorC(Global<DstT> gm, uint8_t enAtomic = 0,
        bool enSequentialWrite = false);
    <bool sync = true> void Matmul::GetTensorC(Global<DstT> gm, Local<DstT> co2Local,
        uint8_t enAtomic = 0, bool enSequentialWrite = false)
        => (self, gm, enAtomic, enSequentialWrite, sync, co2Local);
    <bool sync = true> GlobalTensor<DstT> Matmul::GetTensorC(uint8_t enAtomic = 0,
        bool enSequentialWrite = false) => (self, None, enAtomic, enSequentialWrite, sync);
    """,
    *(rules.TILE_READY, rules.TILE_BY_TILE, rules.ENABLED, rules.SET_LAST, *_WRITING),
    rules.DOCUMENTED_USE,
    pipes=(Pipe.FIX,),
)
ASYNC_GET_TENSOR_C = _method(
    "async_get_tensor_c",
    "iterate",
    _CLIENT,
    "void Matmul::AsyncGetTensorC(Local<DstT> c);",
    rules.TILE_READY,
)
WAIT_GET_TENSOR_C = _method(
    "wait_get_tensor_c", "iterate", _CLIENT, "void Matmul::WaitGetTensorC();"
)
ITERATE_ALL = _method(
    "iterate_all",
    "iterate_all",
    _SERVER,
    """
    <bool sync = true> void Matmul::IterateAll(Global<DstT> gm, uint8_t enAtomic = 0,
        bool enSequentialWrite = false, bool waitIterateAll = false, bool fakeMsg = false)
        => (self, gm, enAtomic, sync, enSequentialWrite, waitIterateAll, fakeMsg);
    <bool sync = true> void Matmul::IterateAll(Local<DstT> ubCmatrix, uint8_t enAtomic = 0,
        bool enSequentialWrite = false, bool waitIterateAll = false)
        => (self, ubCmatrix, enAtomic, sync, enSequentialWrite, waitIterateAll);
    """,
    *(*_STARTING, *_WRITING, rules.AWAITED_IN_UB, *_PAIRED),
    pipes=_CUBE_PIPES,
)
WAIT_ITERATE_ALL = _method(
    "wait_iterate_all", "iterate_all", _CLIENT, "void Matmul::WaitIterateAll();", rules.AWAITED
)
_STRIDES = "uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t matrixStrideC = 0"
ITERATE_BATCH = _method(
    "iterate_batch",
    "iterate_batch",
    f"{_DETAIL}/scheduler/batch/batch_scheduler.h",
    "".join(
        f"""
        <bool sync = true, bool waitIterateBatch = false> void Matmul::IterateBatch(
            {memory}<DstT> c, uint32_t batchA, uint32_t batchB, bool enSequentialWrite, {_STRIDES},
            bool enPartialSum = false, uint8_t enAtomic = 0) requires (!cubeOnly)
            => self.iterate_batch(c, (batchA, batchB), (matrixStrideA, matrixStrideB),
                enPartialSum, enAtomic, enSequentialWrite, sync, waitIterateBatch);
        void Matmul::IterateBatch({memory}<DstT> c, bool enPartialSum, uint8_t enAtomic,
            bool enSequentialWrite, {_STRIDES}) requires (cubeOnly)
            => self.iterate_batch(c, None, (matrixStrideA, matrixStrideB), enPartialSum, enAtomic,
                enSequentialWrite);
        """
        for memory in ("Global", "Local")
    ),
    *_BATCHED,
    pipes=_CUBE_PIPES,
)
ITERATE_N_BATCH = _method(
    "iterate_n_batch",
    "iterate_batch",
    _SERVER,
    f"""
    <bool sync = true, bool waitIterateBatch = false> void Matmul::IterateNBatch(
        uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite, {_STRIDES});
    """,
    *_BATCHED,
    pipes=_CUBE_PIPES,
)
GET_BATCH_TENSOR_C = _method(
    "get_batch_tensor_c",
    "iterate_batch",
    _CLIENT,
    "".join(
        f"""
        <bool sync = true> GlobalTensor<DstT> Matmul::{name}(uint32_t batchA, uint32_t batchB,
            bool enSequentialWrite = false) => self.get_batch_tensor_c(None, (batchA, batchB));
        <bool sync = true> void Matmul::{name}(Local<DstT> c, uint32_t batchA, uint32_t batchB,
            bool enSequentialWrite = false) => self.get_batch_tensor_c(c, (batchA, batchB));
        """
        for name in ("GetBatchTensorC", "GetBatchC")
    ),
    *(rules.TILE_READY, rules.DOCUMENTED_USE),
)
SET_BATCH_NUM = _method(
    "set_batch_num",
    "iterate_batch",
    f"{_DETAIL}/batch_matmul_impl.h",
    "void Matmul::SetBatchNum(int32_t batchA, int32_t batchB);",
)
WAIT_ITERATE_BATCH = _method(
    "wait_iterate_batch",
    "iterate_batch",
    _CLIENT,
    "void Matmul::WaitIterateBatch();",
    rules.AWAITED,
)
END = _method("end", "matmul", _CLIENT, "void Matmul::End();", rules.SET_LAST)
