"""`asc.adv`: high-level APIs, built from the basic instructions."""

# Each import below is an export.
# ruff: noqa: F401

from ascendkit.asc.adv.matmul.config import (
    MatmulBatchParams,
    MatmulConfig,
    MatmulFuncParams,
    MatmulQuantParams,
    MatmulShapeParams,
    get_basic_config,
    get_ib_share_norm_config,
    get_mdl_config,
    get_mm_config,
    get_normal_config,
    get_special_basic_config,
    get_special_mdl_config,
)
from ascendkit.asc.adv.matmul.objects import Matmul
from ascendkit.asc.adv.matmul.registration import register_matmul
from ascendkit.asc.adv.matmul.types import MatmulType, TCubeTiling
