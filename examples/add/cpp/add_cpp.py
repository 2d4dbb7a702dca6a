"""Elementwise Add of any length: checks the arguments and launches the C++ kernel."""

from functools import cache
from pathlib import Path

import numpy as np

import ascendkit
from ascendkit.tiling import plan_elementwise

CPP_TYPES = {"float16": "half", "bfloat16": "bfloat16_t", "float32": "float", "int32": "int32_t"}


@cache
def library() -> ascendkit.Library:
    # The kernel has all its own barriers, so it is checked without the compiler's.
    return ascendkit.load(Path(__file__).with_name("add.asc"), auto_sync=False)


def add(
    x: np.ndarray,
    y: np.ndarray,
    *,
    buffers: int = 2,
    cores: int | None = None,
    tile_length: int | None = None,
) -> np.ndarray:
    """Return x + y. With two buffers, copies overlap the arithmetic; with one they take turns."""
    x, y = ascendkit.to_numpy(x), ascendkit.to_numpy(y)
    if x.shape != y.shape:
        raise ValueError(f"x and y must have one shape, not {x.shape} and {y.shape}")
    if x.dtype != y.dtype or x.dtype.name not in CPP_TYPES:
        types = ", ".join(CPP_TYPES)
        raise TypeError(f"x and y must share a type from {types}, not {x.dtype} and {y.dtype}")
    if buffers not in (1, 2):
        raise ValueError(f"buffers must be 1 or 2, not {buffers}")
    plan = plan_elementwise(
        x.size,
        x.dtype,
        ascendkit.current_device().part,
        buffers=buffers,
        scratch_bytes=8 if x.dtype.name == "bfloat16" else 0,  # Two float32 for each element.
        cores=cores,
        tile_length=tile_length,
    )
    fields = plan.length, plan.core_length, plan.long_cores, plan.tile_length, buffers
    tiling = np.array(fields, library().dtype("AddTiling"))
    z = ascendkit.empty(x.shape, x.dtype)
    library().kernel(f"add_kernel<{CPP_TYPES[x.dtype.name]}>")[plan.cores](x, y, z, tiling)
    return z


def main() -> None:
    x, y = np.random.default_rng(0).standard_normal((2, 1_000_003), np.float32)
    np.testing.assert_array_equal(add(x, y), x + y)
    print("The result equals NumPy's.")


if __name__ == "__main__":
    main()
