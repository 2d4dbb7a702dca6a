"""Element types as the tiling helpers take them."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike


def numpy_type(dtype: DTypeLike) -> np.dtype[Any]:
    """`np.dtype(dtype)`, also for the name of bfloat16, whose library is slow to import."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        import_module("ml_dtypes")
    return np.dtype(dtype)
