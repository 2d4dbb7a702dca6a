"""pyasc's getters and parameter groups, which fill a MatmulConfig."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from ascendkit.isa.enums import BatchMode, IterateOrder, MatmulConfigMode, ScheduleType
from ascendkit.library.matmul.config import MatmulConfig, config_api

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


def _config(template: str, arguments: Mapping[str, Any]) -> MatmulConfig:
    fields = {_FIELD_OF.get(name, name): value for name, value in arguments.items()}
    return MatmulConfig(**{"do_norm": False, template: True, **fields})


@config_api("adv.get_normal_config")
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
    """The Norm template: one base block for each copy to L1.

    Any `iterate_order` but `UNDEF` takes the place of the tiling's.
    """
    return _config("do_norm", locals())


@config_api("adv.get_mdl_config")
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


@config_api("adv.get_special_mdl_config")
def get_special_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_pre_load: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
) -> MatmulConfig:
    """MDL, but `step_n` may be 2 although L1 does not hold all of K."""
    return _config("do_special_mdl", locals())


@config_api("adv.get_ib_share_norm_config")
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


@config_api("adv.get_basic_config")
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


@config_api("adv.get_special_basic_config")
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


@config_api("adv.MatmulShapeParams")
@dataclass
class MatmulShapeParams:
    """Compile-time shapes, for `get_mm_config`."""

    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0


@config_api("adv.MatmulQuantParams")
@dataclass
class MatmulQuantParams:
    """Switches for quantised inputs, for `get_mm_config`."""

    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False


@config_api("adv.MatmulBatchParams")
@dataclass
class MatmulBatchParams:
    """Switches for batches, for `get_mm_config`."""

    is_b_batch: bool = False
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    is_bias_batch: bool = False


@config_api("adv.MatmulFuncParams")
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


_Group = MatmulShapeParams | MatmulQuantParams | MatmulBatchParams | MatmulFuncParams


@config_api("adv.get_mm_config")
def get_mm_config(
    *args: MatmulConfigMode | _Group, **kwargs: MatmulConfigMode | _Group
) -> MatmulConfig:
    """A config from a `MatmulConfigMode` and any of the four parameter groups, in any order."""
    template = "do_norm"
    fields: dict[str, Any] = {}
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, _Group):
            fields |= asdict(argument)
        elif isinstance(argument, MatmulConfigMode):
            template = _TEMPLATES[argument]
        else:
            raise TypeError(
                "get_mm_config takes a MatmulConfigMode and parameter groups such as "
                f"MatmulShapeParams, not {type(argument).__name__}"
            )
    return _config(template, fields)
