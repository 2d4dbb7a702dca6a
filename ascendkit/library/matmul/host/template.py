"""The tiling classes in C++, which pass each call on to the Python ones."""

import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ascendkit.isa.signatures import Out, cpp, cpp_enum, cpp_headers, cpp_struct
from ascendkit.library.matmul.host import enums
from ascendkit.library.matmul.host.tiling import (
    BatchMatmulTiling,
    MatmulApiTiling,
    MatmulConfigParams,
    MultiCoreMatmulTiling,
)
from ascendkit.library.matmul.types import TCubeTiling


@dataclass
class _Sizes:
    ub_size: int
    l1_size: int
    l0c_size: int


def _explained(name: str, method: Callable[..., int], *arguments: object) -> int:
    """The reason for a failure goes to stderr, without a line of Python."""
    with warnings.catch_warnings(record=True) as reasons:
        warnings.simplefilter("always")
        status = method(*arguments)
    for reason in reasons:
        print(str(reason.message).replace(method.__name__, name), file=sys.stderr)
    return status


def _grow_to_fit(tiling: TCubeTiling, sizes: Out[_Sizes]) -> int:
    """One struct can gather the needs of several tilings."""
    old = sizes.value
    sizes.value = _Sizes(
        max(old.ub_size, tiling.share_ub_size, 2 * tiling.trans_length),
        max(old.l1_size, tiling.share_l1_size),
        max(old.l0c_size, tiling.share_l0c_size),
    )
    return 0


def _fill(values: Sequence[int] | None, *boxes: Out[int]) -> int:
    for box, value in zip(boxes, values or (), strict=False):
        box.value = value
    return 0 if values else -1


for _members in (
    *(enums.TPosition, enums.CubeFormat, enums.DataType, enums.MatrixTraverse),
    *(enums.MatrixMadType, enums.DequantType, enums.ScheduleType),
):
    cpp_enum(
        _members,
        f"enum class {_members.__name__} : int32_t",
        namespace="matmul_tiling",
        header="matmul_tiling",
    )
cpp_struct(
    MatmulConfigParams,
    """struct MatmulConfigParams {
    int32_t mmConfigType = 1;
    bool enableL1CacheUB => enable_l1_cache_ub;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ => en_vec_nd2nz;
    MatmulConfigParams(mmConfigType, enableL1CacheUB = false,
        scheduleType = ScheduleType::INNER_PRODUCT, traverse = MatrixTraverse::NOSET,
        enVecND2NZ = false);
}""",
    namespace="matmul_tiling",
    header="matmul_tiling",
)
cpp_struct(
    _Sizes,
    """struct SysTilingTempBufSize {
    int32_t ubSize = 0;
    int32_t l1Size = 0 => l1_size;
    int32_t l0cSize = 0 => l0c_size;
}""",
    namespace="matmul_tiling",
    header="matmul_tiling",
)
cpp(
    _grow_to_fit,
    """int32_t GrowToFit(const ::TCubeTiling& tiling,
        Out<::matmul_tiling::SysTilingTempBufSize> sizes);""",
    namespace="ascendkit",
    header="matmul_tiling",
)
cpp(
    MatmulApiTiling,
    """
    Object NewMatmulTiling(Object platform) => (platform);
    Object NewMultiCoreTiling(Object platform) => multi_core(platform);
    Object NewBatchTiling(Object platform) => batch(platform);
    """,
    namespace="ascendkit",
    header="matmul_tiling",
    multi_core=MultiCoreMatmulTiling,
    batch=BatchMatmulTiling,
)

_MATRIX = "TPosition pos, CubeFormat type, DataType dataType"
_AXES = "int32_t b, int32_t s, int32_t n, int32_t g, int32_t d"
_COMMON: dict[Callable[..., int], str] = {
    MatmulApiTiling.set_a_type: f"SetAType({_MATRIX}, bool isTrans = false)",
    MatmulApiTiling.set_b_type: f"SetBType({_MATRIX}, bool isTrans = false)",
    MatmulApiTiling.set_c_type: f"SetCType({_MATRIX})",
    MatmulApiTiling.set_bias_type: f"SetBiasType({_MATRIX})",
    MatmulApiTiling.enable_bias: "EnableBias(bool isBiasIn = false)",
    MatmulApiTiling.set_shape: "SetShape(int32_t m, int32_t n, int32_t k)",
    MatmulApiTiling.set_org_shape: "SetOrgShape(int32_t orgMIn, int32_t orgNIn, int32_t orgKIn)",
    MatmulApiTiling.set_split_range: """SetSplitRange(int32_t maxBaseM = -1, int32_t maxBaseN = -1,
        int32_t maxBaseK = -1, int32_t minBaseM = -1, int32_t minBaseN = -1,
        int32_t minBaseK = -1)""",
    MatmulApiTiling.set_traverse: "SetTraverse(MatrixTraverse traverse)",
    MatmulApiTiling.set_double_buffer: """SetDoubleBuffer(bool a, bool b, bool c, bool bias,
        bool transND2NZ = true, bool transNZ2ND = true)""",
    MatmulApiTiling.set_dequant_type: "SetDequantType(DequantType dequantType)",
    MatmulApiTiling.set_mad_type: "SetMadType(MatrixMadType madType)",
    MatmulApiTiling.set_sparse: "SetSparse(bool isSparseIn = false)",
    MatmulApiTiling.set_a_layout: f"SetALayout({_AXES})",
    MatmulApiTiling.set_b_layout: f"SetBLayout({_AXES})",
    MatmulApiTiling.set_c_layout: f"SetCLayout({_AXES})",
    MatmulApiTiling.set_batch_num: "SetBatchNum(int32_t batch)",
    MatmulApiTiling.set_batch_info_for_normal: """SetBatchInfoForNormal(int32_t batchA,
        int32_t batchB, int32_t m, int32_t n, int32_t k)""",
    MatmulApiTiling.get_base_m: "GetBaseM()",
    MatmulApiTiling.get_base_n: "GetBaseN()",
    MatmulApiTiling.get_base_k: "GetBaseK()",
}
_MULTI_CORE: dict[Callable[..., int], str] = {
    MultiCoreMatmulTiling.set_dim: "SetDim(int32_t dim)",
    MultiCoreMatmulTiling.set_single_shape: """SetSingleShape(int32_t singleMIn = -1,
        int32_t singleNIn = -1, int32_t singleKIn = -1)""",
    MultiCoreMatmulTiling.set_single_range: """SetSingleRange(int32_t maxM = -1, int32_t maxN = -1,
        int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1, int32_t minK = -1)""",
    MultiCoreMatmulTiling.set_align_split: """SetAlignSplit(int32_t alignM, int32_t alignN,
        int32_t alignK)""",
}
for _owner, _methods in (("MatmulApiTilingBase", _COMMON), ("MultiCoreMatmulTiling", _MULTI_CORE)):
    for _method, _signature in _methods.items():
        cpp(_method, f"int32_t {_owner}::{_signature};", header="matmul_tiling")
cpp(
    MatmulApiTiling,
    """
    int32_t MatmulApiTilingBase::SetBias(bool isBiasIn = false) => self.enable_bias(isBiasIn);
    int32_t MatmulApiTilingBase::SetOrgShape(int32_t orgMIn, int32_t orgNIn, int32_t orgKaIn,
        int32_t orgKbIn) => self.set_org_shape(orgMIn, orgNIn, orgKaIn, orgKbIn);
    int32_t MatmulApiTilingBase::SetScaleAType(TPosition scalePos, CubeFormat scaleType,
        bool isScaleTrans = false) => None;
    int32_t MatmulApiTilingBase::SetScaleBType(TPosition scalePos, CubeFormat scaleType,
        bool isScaleTrans = true) => None;
    void MatmulApiTilingBase::SetMatmulConfigParams(const MatmulConfigParams& configParams)
        => self.set_matmul_config_params(configParams);
    void MatmulApiTilingBase::SetMatmulConfigParams(int32_t mmConfigTypeIn = 1,
        bool enableL1CacheUBIn = false, ScheduleType scheduleTypeIn = ScheduleType::INNER_PRODUCT,
        MatrixTraverse traverseIn = MatrixTraverse::NOSET, bool enVecND2NZIn = false)
        => self.set_matmul_config_params(mmConfigTypeIn, enableL1CacheUBIn, scheduleTypeIn,
            traverseIn, enVecND2NZIn);
    int64_t MatmulApiTilingBase::GetTiling(Out<AscendC::tiling::TCubeTiling> tiling)
        => explained("GetTiling", self.get_tiling, tiling.value);
    int32_t MatmulApiTilingBase::SetFixSplit(int32_t baseMIn = -1, int32_t baseNIn = -1,
        int32_t baseKIn = -1)
        => explained("SetFixSplit", self.set_fix_split, baseMIn, baseNIn, baseKIn);
    int32_t MatmulApiTilingBase::SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1,
        int32_t ubSize = -1, int32_t btSize = -1)
        => explained("SetBufferSpace", self.set_buffer_space, l1Size, l0CSize, ubSize, btSize);
    """,
    header="matmul_tiling",
    explained=_explained,
)
cpp(
    MultiCoreMatmulTiling,
    """
    void MultiCoreMatmulTiling::EnableMultiCoreSplitK(bool flag)
        => self.enable_multi_core_split_k(flag);
    void MultiCoreMatmulTiling::SetSplitK(bool flag) => self.enable_multi_core_split_k(flag);
    int32_t MultiCoreMatmulTiling::GetSingleShape(Out<int32_t> shapeM, Out<int32_t> shapeN,
        Out<int32_t> shapeK) => fill(self.get_single_shape(), shapeM, shapeN, shapeK);
    int32_t MultiCoreMatmulTiling::GetCoreNum(Out<int32_t> dim, Out<int32_t> mDim,
        Out<int32_t> nDim) => fill(self.get_core_num(), dim, mDim, nDim);
    """,
    header="matmul_tiling",
    fill=_fill,
)
cpp(
    BatchMatmulTiling,
    """
    int32_t BatchMatmulTiling::GetCoreNum(Out<int32_t> dim, Out<int32_t> mDim, Out<int32_t> nDim,
        Out<int32_t> batchCoreM, Out<int32_t> batchCoreN)
        => fill(self.get_core_num() and (*self.get_core_num(), 1, 1), dim, mDim, nDim, batchCoreM,
            batchCoreN);
    """,
    header="matmul_tiling",
    fill=_fill,
)
cpp_headers(
    *("tiling/tiling_api.h", "tiling/matmul/matmul_tiling.h", "tiling/matmul/bmm_tiling.h"),
    *("adv_api/tiling_api.h", "adv_api/matmul/matmul_tiling.h", "adv_api/matmul/bmm_tiling.h"),
    *("lib/matmul/matmul_tiling.h", "lib/matmul/bmm_tiling.h"),
    include="ascendkit/host/matmul_tiling.h",
)
