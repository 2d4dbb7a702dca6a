"""Solve A x = b with the GETRF and TRSM samples."""

import numpy as np
from ascendkit.examples.getrf.getrf import getrf
from ascendkit.examples.trsm.trsm import trsm

from ascendkit import to_numpy


# --8<-- [start:solve]
def solve(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return x with a @ x = b, for a square `a` and a vector or a matrix `b`."""
    a, b = to_numpy(a), to_numpy(b)
    if a.dtype != np.float32 or b.dtype != np.float32:
        raise TypeError(f"a and b must be float32, not {a.dtype} and {b.dtype}")
    if b.ndim not in (1, 2) or a.shape != (len(b), len(b)):
        raise ValueError(f"a must be square with as many rows as b, not {a.shape} and {b.shape}")
    # Factoring [A | b] swaps the rows of b and solves with L on the way, which leaves U x = y.
    lu, _, info = getrf(np.column_stack([a, b]))
    if info:
        raise np.linalg.LinAlgError(f"a is singular: U[{info - 1}, {info - 1}] is zero")
    u, y = np.hsplit(lu, [len(a)])
    return np.reshape(trsm(u, y, lower=False), b.shape)


# --8<-- [end:solve]


def main() -> None:
    random = np.random.default_rng(0)
    a, b = random.standard_normal((100, 100), np.float32), random.standard_normal(100, np.float32)
    np.testing.assert_allclose(a @ solve(a, b), b, atol=1e-3)
    print("Solved 100 equations; A x equals b.")


if __name__ == "__main__":
    main()
