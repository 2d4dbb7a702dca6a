"""`asc.adv`: high-level APIs, built from the basic instructions."""

# Each import below is an export.
# ruff: noqa: F401

import typing as _typing

from ascendkit.asc.exports import exported as _exported
from ascendkit.asc.matmul import Matmul, register_matmul
from ascendkit.asc.matmul_config import (
    MatmulBatchParams,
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
from ascendkit.asc.unmodelled import stand_ins as _stand_ins
from ascendkit.library.mathematics.functions import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    axpy,
    ceil,
    cos,
    cosh,
    digamma,
    erf,
    erfc,
    exp,
    floor,
    frac,
    lgamma,
    log,
    power,
    round,
    sign,
    sin,
    sinh,
    tan,
    tanh,
    trunc,
    xor,
)
from ascendkit.library.matmul.config import MatmulConfig
from ascendkit.library.matmul.types import MatmulType, TCubeTiling
from ascendkit.library.normalisation.rmsnorm import RmsNormTiling, rmsnorm
from ascendkit.library.normalisation.softmax import softmax
from ascendkit.library.normalisation.softmax_tiling import SoftmaxTiling
from ascendkit.library.quantisation.quant import QuantConfig, quant
from ascendkit.library.sorting.sort import concat, extract

__all__ = _exported(globals())


def __dir__() -> list[str]:
    return __all__


if not _typing.TYPE_CHECKING:  # A type checker should still catch misspelt names.
    __getattr__ = _stand_ins("adv.")
