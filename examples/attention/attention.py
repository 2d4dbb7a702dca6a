"""Flash attention's forward pass: checks the arguments and launches the C++ kernel."""

from functools import cache
from pathlib import Path

import numpy as np

import ascendkit

DEPTHS = (64, 128)
SIDE, SLOTS = 128, 3  # As in tiles.h.


@cache
def library() -> ascendkit.Library:
    # The kernel has all its own barriers, so it is checked without the compiler's.
    return ascendkit.load(Path(__file__).with_name("attention.asc"), auto_sync=False)


def check_operands(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> None:
    if q.ndim != 3 or not q.shape == k.shape == v.shape:
        raise ValueError(
            "q, k and v must share one shape of (heads, length, depth), not "
            f"{q.shape}, {k.shape} and {v.shape}"
        )
    if q.shape[2] not in DEPTHS:
        raise ValueError(f"the depth must be 64 or 128, not {q.shape[2]}")
    if not q.dtype == k.dtype == v.dtype == np.float16:
        raise TypeError(f"q, k and v must be float16, not {q.dtype}, {k.dtype} and {v.dtype}")


def attention(
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    *,
    causal: bool = False,
    look_ahead: int = 2,
    cores: int | None = None,
) -> np.ndarray:
    """Return softmax(q k^T / sqrt(depth)) v for each head, in float16.

    With `causal`, a query sees only the keys up to its own position. With a `look_ahead` of 0,
    the Cube and Vector cores take turns instead of overlapping.
    """
    q, k, v = map(ascendkit.to_numpy, (q, k, v))
    check_operands(q, k, v)
    if look_ahead not in range(SLOTS):
        raise ValueError(f"look_ahead must be from 0 to {SLOTS - 1}, not {look_ahead}")
    available = ascendkit.current_device().part.cube_cores
    if cores is not None and not 1 <= cores <= available:
        raise ValueError(f"cores must be from 1 to {available}, not {cores}")
    out = ascendkit.empty(q.shape, np.float16)
    if out.size == 0:
        return out

    heads, length, depth = q.shape
    blocks = min(cores or available, heads * -(-length // SIDE))
    fields = heads, length, depth, bool(causal), look_ahead, depth**-0.5
    tiling = np.array(fields, library().dtype("AttentionTiling"))
    scores, weights, products = (
        ascendkit.empty((blocks, SLOTS, SIDE, SIDE), dtype)
        for dtype in (np.float32, np.float16, np.float32)
    )
    library().attention_kernel[blocks](q, k, v, out, scores, weights, products, tiling)
    return out


def reference(q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool = False) -> np.ndarray:
    """The same function in NumPy, in float64."""
    scores = q.astype(np.float64) @ k.astype(np.float64).swapaxes(1, 2) / np.sqrt(q.shape[2])
    if causal:
        scores = np.where(np.tri(q.shape[1], dtype=bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(axis=2, keepdims=True))
    return np.asarray(weights / weights.sum(axis=2, keepdims=True) @ v.astype(np.float64))


def main() -> None:
    q, k, v = np.random.default_rng(0).standard_normal((3, 2, 600, 128)).astype(np.float16)
    result = attention(q, k, v, causal=True)
    np.testing.assert_allclose(result, reference(q, k, v, causal=True), rtol=2e-3, atol=1e-3)
    print("The result agrees with NumPy's.")


if __name__ == "__main__":
    main()
