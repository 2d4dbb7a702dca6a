"""What describes a product to the Matmul API: its operands' types and its tiling."""

from dataclasses import dataclass, field
from typing import Any

from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import DataType, int32
from ascendkit.isa.enums import CubeFormat, LayoutMode, TPosition
from ascendkit.isa.scalar.structs import Field, Struct
from ascendkit.library.matmul.enums import Format


@Api(
    "adv.MatmulType",
    "matmul/matmul_type",
    decided_by="impl/adv_api/detail/matmul/utils/matmul_type_def.h",
    extension_parameters=("ib_share",),
)
@dataclass(frozen=True)
class MatmulType:
    """Where one matrix lives, its format and its element type.

    `is_trans` allows `set_tensor_a` or `set_tensor_b` to take the matrix transposed, and `layout`
    says how the matrices of a batch are arranged.

    `ib_share` lets the two Vector cores of an AI Core share one L1 copy of A or B. It is an
    extension: Ascend C has it as the IBSHARE template parameter, but pyasc does not, so
    `ascendkit export` refuses it.
    """

    position: TPosition
    format: CubeFormat | Format
    dtype: DataType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class SparseMatmulType(MatmulType):
    """A 2:4 sparse B, which is stored transposed at half its depth and has an index matrix."""


@dataclass(frozen=True, kw_only=True)
class MatmulTypeWithScale(MatmulType):
    """An A or B with an E8M0 scale for every 32 elements along K."""

    scale: MatmulType


def _member() -> Any:
    return Field(int32, default=0)


@Api(
    "adv.TCubeTiling",
    "matmul/tcube_tiling",
    decided_by="impl/adv_api/detail/matmul/param/matmul_shape_tiling.h",
)
class TCubeTiling(Struct):
    """How a product is cut up. `MultiCoreMatmulTiling.get_tiling` fills it, or set it yourself.

    | Fields | Meaning |
    |---|---|
    | `used_core_num` | Cores with work: Vector cores in a mixed kernel, otherwise Cube cores |
    | `m`, `n`, `k_a`, `k_b` | The whole matrices, which give the row pitches in GM |
    | `single_core_m`, `single_core_n`, `single_core_k` | One core's share |
    | `base_m`, `base_n`, `base_k` | One `mmad`; a tile of C is `base_m` by `base_n` |
    | `depth_a1`, `depth_b1` | Base blocks of A and of B that L1 holds |
    | `step_k_a`, `step_k_b` | Base blocks along K that MDL brings to L1 in one copy |
    | `step_m`, `step_n` | Tiles visited across the main direction before each move along it |
    | `iterate_order` | The main direction: 0 walks down M, 1 along N |
    | `db_l0a`, `db_l0b`, `db_l0c` | 2 for double buffering, 1 for none |
    | `is_bias` | 1 if `set_bias` will be called |
    | `a_layout_info_*`, `b_layout_info_*`, `c_layout_info_*` | The axes of a batch |
    | `batch_num` | The most matrices in one batch |

    Steps and depths must be at least 1. `db_l0a` and `db_l0b` left at 0 mean 2. The other fields
    are reserved and have no effect.
    """

    used_core_num = _member()
    m = _member()
    n = _member()
    k_a = _member()
    k_b = _member()
    single_core_m = _member()
    single_core_n = _member()
    single_core_k = _member()
    base_m = _member()
    base_n = _member()
    base_k = _member()
    depth_a1 = _member()
    depth_b1 = _member()
    step_m = _member()
    step_n = _member()
    is_bias = _member()
    trans_length = _member()
    iterate_order = _member()
    share_mode = _member()
    share_l1_size = _member()
    share_l0c_size = _member()
    share_ub_size = _member()
    batch_m = _member()
    batch_n = _member()
    single_batch_m = _member()
    single_batch_n = _member()
    step_k_a = _member()
    step_k_b = _member()
    depth_a_l1_cache_ub = _member()
    depth_b_l1_cache_ub = _member()
    db_l0a = _member()
    db_l0b = _member()
    db_l0c = _member()
    a_layout_info_b = _member()
    a_layout_info_s = _member()
    a_layout_info_n = _member()
    a_layout_info_g = _member()
    a_layout_info_d = _member()
    b_layout_info_b = _member()
    b_layout_info_s = _member()
    b_layout_info_n = _member()
    b_layout_info_g = _member()
    b_layout_info_d = _member()
    c_layout_info_b = _member()
    c_layout_info_s1 = _member()
    c_layout_info_n = _member()
    c_layout_info_g = _member()
    c_layout_info_s2 = _member()
    batch_num = _member()
