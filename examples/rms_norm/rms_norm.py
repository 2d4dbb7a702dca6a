"""RMS normalisation with a fused residual add: the host's tiling, and the launch."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ascendkit

DTYPES = ("float16", "bfloat16")
KEY_NARROW, KEY_WIDE = 1, 2
TILE_ELEMENTS = 8192
"""With five 16-bit buffers and three of float32, this fills the UB of architecture 2201."""
MAX_TILE_ROWS = 128
WIDEST_NARROW_ROW = 2032
"""A repeat stride reaches 255 blocks of eight floats."""


# --8<-- [start:load]
@cache
def library(dtype: np.dtype, key: int) -> ascendkit.Library:
    """One build for each type and tiling key, as an operator project makes them."""
    source = Path(__file__).parent / "op_kernel" / "rms_norm.cpp"
    return ascendkit.load(source, defines={"DTYPE_X": dtype}, tiling_key=key, auto_sync=False)


# --8<-- [end:load]


class Plan(NamedTuple):
    key: int
    cores: int
    tile_rows: int
    tile_columns: int


def plan_for(rows: int, width: int, cores: int) -> Plan:
    """What an operator project's host tiling function decides."""
    cores = min(cores, rows)
    pitch = -(-width // 16) * 16
    if width > WIDEST_NARROW_ROW:
        return Plan(KEY_WIDE, cores, 1, min(pitch, TILE_ELEMENTS))
    return Plan(KEY_NARROW, cores, min(TILE_ELEMENTS // pitch, MAX_TILE_ROWS), pitch)


def check_operands(x: np.ndarray, gamma: np.ndarray, residual: np.ndarray | None) -> None:
    if x.ndim == 0 or gamma.shape != x.shape[-1:]:
        raise ValueError(
            f"gamma must hold one value for each element of x's last axis, but x is {x.shape} "
            f"and gamma is {gamma.shape}"
        )
    if x.dtype.name not in DTYPES or gamma.dtype != x.dtype:
        raise TypeError(
            f"x and gamma must both be float16 or both bfloat16, not {x.dtype} and {gamma.dtype}"
        )
    if residual is not None and residual.shape != x.shape:
        raise ValueError(f"residual must have x's shape {x.shape}, not {residual.shape}")
    if residual is not None and residual.dtype != x.dtype:
        raise TypeError(f"residual must have x's type {x.dtype}, not {residual.dtype}")


def launch(
    x: np.ndarray,
    gamma: np.ndarray,
    residual: np.ndarray | None,
    eps: float,
    total: np.ndarray | None,
    cores: int | None,
) -> np.ndarray:
    check_operands(x, gamma, residual)
    if not 0 <= eps < np.inf:
        raise ValueError(f"eps must be finite and at least 0, not {eps}")
    available = ascendkit.current_device().part.vector_cores
    if cores is not None and not 1 <= cores <= available:
        raise ValueError(f"cores must be from 1 to {available}, not {cores}")
    y = ascendkit.empty(x.shape, x.dtype)
    if y.size == 0:
        return y

    # --8<-- [start:launch]
    rows, width = x.size // gamma.size, gamma.size
    plan = plan_for(rows, width, cores or available)
    kernels = library(x.dtype, plan.key)
    tiling = np.zeros((), kernels.dtype("RmsNormTilingData"))
    tiling["rows"], tiling["width"] = rows, width
    tiling["tileRows"], tiling["tileColumns"] = plan.tile_rows, plan.tile_columns
    tiling["inverseWidth"], tiling["epsilon"] = 1 / width, eps
    tiling["addsResidual"], tiling["storesSum"] = residual is not None, total is not None
    # An optional tensor that is absent is None, as is the workspace, which this kernel never uses.
    kernels.rms_norm[plan.cores](x, gamma, residual, y, total, None, tiling)
    # --8<-- [end:launch]
    return y


def rms_norm(
    x: np.ndarray,
    gamma: np.ndarray,
    *,
    residual: np.ndarray | None = None,
    eps: float = 1e-6,
    cores: int | None = None,
) -> np.ndarray:
    """Return s / sqrt(mean(s * s) + eps) * gamma over the last axis, where s = x + residual."""
    x, gamma = ascendkit.to_numpy(x), ascendkit.to_numpy(gamma)
    residual = None if residual is None else ascendkit.to_numpy(residual)
    return launch(x, gamma, residual, eps, None, cores)


def add_and_normalise(
    x: np.ndarray,
    gamma: np.ndarray,
    residual: np.ndarray,
    *,
    eps: float = 1e-6,
    cores: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the result of `rms_norm`, and x + residual, which is the next layer's residual."""
    x, gamma, residual = map(ascendkit.to_numpy, (x, gamma, residual))
    total = ascendkit.empty(x.shape, x.dtype)
    return launch(x, gamma, residual, eps, total, cores), total


def reference(s: np.ndarray, gamma: np.ndarray, eps: float = 1e-6) -> np.ndarray:
    """The same function of the sum `s` in NumPy, in float64."""
    s = s.astype(np.float64)
    return np.asarray(s / np.sqrt(np.mean(s * s, -1, keepdims=True) + eps) * gamma.astype(s.dtype))


def main() -> None:
    random = np.random.default_rng(0)
    x, residual = random.standard_normal((2, 100, 4096)).astype(np.float16)
    gamma = random.standard_normal(4096).astype(np.float16)
    expected = reference(x.astype(np.float64) + residual, gamma)
    np.testing.assert_allclose(rms_norm(x, gamma, residual=residual), expected, 1e-3, 1e-7)
    print("The result agrees with NumPy's.")


if __name__ == "__main__":
    main()
