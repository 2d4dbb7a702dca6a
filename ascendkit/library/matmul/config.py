"""MatmulConfig: the compile-time switches of a Matmul object, and the getters that fill it."""

from dataclasses import asdict, dataclass
from typing import Any

from ascendkit.isa.declarations import Api
from ascendkit.isa.enums import (
    BatchMode,
    BatchOutMode,
    IterateMode,
    IterateOrder,
    MatmulConfigMode,
    ScheduleType,
)

_PAGE = "matmul/matmul_config"


@Api("adv.MatmulConfig", _PAGE)
@dataclass(frozen=True)
class MatmulConfig:
    """The template that a Matmul object follows. The default is Norm.

    Norm copies one base block at a time to L1, so the Cube starts early. MDL
    (`do_multi_data_load`) copies `step_k_a` or `step_k_b` blocks at once, which suits large
    products. Shapes given here (`basic_m`, `single_core_m`, ...) replace the tiling's. A switch
    that is not modelled gives an `unsupported` finding that names it: an error if it would change
    results, a warning if it would change only the time.
    """

    do_norm: bool = True
    do_basic_block: bool = False
    do_multi_data_load: bool = False
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0
    intrinsics_check: bool = False
    is_n_batch: bool = False
    en_vec_nd2nz: bool = False
    do_special_basic_block: bool = False
    do_mte2_preload: int = 0
    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    step_m: int = 0
    step_n: int = 0
    base_mn: int = 0
    single_core_mn: int = 0
    en_unit_flag: bool = True
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False
    do_ib_share_norm: bool = False
    do_special_mdl: bool = False
    enable_init: bool = True
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    enable_end: bool = True
    enable_get_tensor_c: bool = True
    enable_set_org_shape: bool = True
    enable_set_bias: bool = True
    enable_set_tail: bool = True
    enable_quant_vector: bool = True
    enable_set_define_data: bool = True
    iterate_mode: IterateMode = IterateMode.ITERATE_MODE_DEFAULT
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    enable_l1_cache_ub: bool = False
    intra_block_part_sum: bool = False
    iterate_order: IterateOrder = IterateOrder.UNDEF
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_double_cache: int = 0
    is_bias_batch: bool = True
    enable_static_pad_zeros: bool = False
    is_partial_output: bool = False
    enable_mix_dual_master: bool = False
    is_a2b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
    is_co1_shared: bool = False
    shared_co1_buffer_size: int = 64 * 1024
    batch_out_mode: BatchOutMode = BatchOutMode.SINGLE_BATCH


UNMODELLED_RESULTS = (
    "batch_out_mode",
    "do_special_mdl",
    "enable_mix_dual_master",
    "enable_static_pad_zeros",
    "has_anti_quant_offset",
    "intra_block_part_sum",
    "is_co1_shared",
    "is_enable_channel_split",
    "is_n_batch",
    "is_partial_output",
    "schedule_type",
)
UNMODELLED_TIME = (
    "do_mte2_preload",
    "en_vec_nd2nz",
    "enable_double_cache",
    "enable_l1_cache_ub",
    "is_a2b2_shared",
)

_TEMPLATES = {
    MatmulConfigMode.CONFIG_NORM: "do_norm",
    MatmulConfigMode.CONFIG_MDL: "do_multi_data_load",
    MatmulConfigMode.CONFIG_SPECIALMDL: "do_special_mdl",
    MatmulConfigMode.CONFIG_IBSHARE: "do_ib_share_norm",
}

# The getters and parameter groups spell some of the fields in their own ways.
_FIELD_OF = {
    "batch_loop": "is_n_batch",
    "bmm_mode": "batch_mode",
    "do_mte2_pre_load": "do_mte2_preload",
    "en_vec_nd2_nz": "en_vec_nd2nz",
    "enable_l1_cache": "enable_l1_cache_ub",
    "intrinsics_limit": "intrinsics_check",
    "is_a2_b2_shared": "is_a2b2_shared",
    "is_b_batch": "is_n_batch",
    "is_double_cache": "enable_double_cache",
    "is_msg_reuse": "enable_reuse",
    "is_vec_nd2_nz": "en_vec_nd2nz",
}


def _config(template: str, arguments: dict[str, Any]) -> MatmulConfig:
    fields = {_FIELD_OF.get(name, name): value for name, value in arguments.items()}
    return MatmulConfig(**{"do_norm": False, template: True, **fields})


@Api("adv.get_normal_config", _PAGE)
def get_normal_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_msg_reuse: bool = True,
    iterate_order: IterateOrder = IterateOrder.ORDER_M,
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    """The Norm template: one base block for each copy to L1."""
    return _config("do_norm", locals())


@Api("adv.get_mdl_config", _PAGE)
def get_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_preload: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
    en_unit_flag: bool = False,
    is_msg_reuse: bool = True,
    enable_ub_reuse: bool = True,
    enable_l1_cache_ub: bool = False,
    enable_mix_dual_master: bool = False,
    enable_kdim_reorder_load: bool = False,
) -> MatmulConfig:
    """The MDL template: several base blocks for each copy to L1.

    With `enable_kdim_reorder_load`, each core starts at a different place along K.
    """
    return _config("do_multi_data_load", locals())


@Api("adv.get_special_mdl_config", _PAGE)
def get_special_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_pre_load: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
) -> MatmulConfig:
    """The SpecialMDL template, which is not modelled: registering it gives `unsupported`."""
    return _config("do_special_mdl", locals())


@Api("adv.get_ib_share_norm_config", _PAGE)
def get_ib_share_norm_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_double_cache: bool = False,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    """The template for an object that has `ib_share` on just one of A and B."""
    return _config("do_ib_share_norm", locals())


@Api("adv.get_basic_config", _PAGE)
def get_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    """Norm with a base block that is fixed at compile time."""
    return _config("do_basic_block", locals())


@Api("adv.get_special_basic_config", _PAGE)
def get_special_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    single_core_m: int,
    single_core_n: int,
    single_core_k: int,
    step_m: int,
    step_n: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    """Norm with the base block, the core's share and the steps all fixed at compile time."""
    return _config("do_special_basic_block", locals())


@Api("adv.MatmulShapeParams", _PAGE)
@dataclass
class MatmulShapeParams:
    """Compile-time shapes, for `get_mm_config`."""

    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0


@Api("adv.MatmulQuantParams", _PAGE)
@dataclass
class MatmulQuantParams:
    """Switches for quantised inputs, for `get_mm_config`."""

    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False


@Api("adv.MatmulBatchParams", _PAGE)
@dataclass
class MatmulBatchParams:
    """Switches for batches, for `get_mm_config`."""

    is_b_batch: bool = False
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    is_bias_batch: bool = False


@Api("adv.MatmulFuncParams", _PAGE)
@dataclass
class MatmulFuncParams:
    """The remaining switches, for `get_mm_config`."""

    intrinsics_limit: bool = False
    en_vec_nd2_nz: bool = False
    enable_double_cache: bool = False
    enable_l1_cache: bool = False
    do_mte2_pre_load: int = 0
    iterate_order: IterateOrder = IterateOrder.ORDER_M
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    is_partial_output: bool = False
    is_a2_b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False


_GROUPS = (MatmulShapeParams, MatmulQuantParams, MatmulBatchParams, MatmulFuncParams)


@Api("adv.get_mm_config", _PAGE)
def get_mm_config(*args: Any, **kwargs: Any) -> MatmulConfig:
    """A config from a `MatmulConfigMode` and any of the four parameter groups, in any order."""
    template = "do_norm"
    fields: dict[str, Any] = {}
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, _GROUPS):
            fields |= asdict(argument)
        elif isinstance(argument, MatmulConfigMode):
            template = _TEMPLATES[argument]
        else:
            raise TypeError(
                "get_mm_config takes a MatmulConfigMode and parameter groups such as "
                f"MatmulShapeParams, not {type(argument).__name__}"
            )
    return _config(template, fields)
