"""The problems that are timed: seeded inputs, our sample for each, and the right answer."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import ascendkit
from examples.add.add import add
from examples.gemm.gemm import gemm

Clock = Callable[[], float]
Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]

ADD_TILE = 8192
GEMM_TILE = (128, 256, 64)
"""The tiles on which the other interpreters work. Our samples plan their own."""


@dataclass(frozen=True)
class Add:
    length: int
    tile_length: int | None = None

    def __str__(self) -> str:
        tiles = f" in tiles of {self.tile_length}" if self.tile_length else ""
        return f"Add, {self.length:,} float32{tiles}"

    def inputs(self) -> tuple[np.ndarray, np.ndarray]:
        x, y = np.random.default_rng(0).standard_normal((2, self.length), np.float32)
        return x, y

    def sample(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return add(x, y, tile_length=self.tile_length)

    def numpy(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.asarray(x + y)

    def verify(self, x: np.ndarray, y: np.ndarray, result: np.ndarray) -> None:
        exact = np.add(x, y, dtype=np.float64)
        if not np.array_equal(result, exact.astype(np.float32)):
            raise AssertionError(f"{self}: wrong result")


@dataclass(frozen=True)
class Gemm:
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        cube = self.m == self.n == self.k
        return f"GEMM, {f'{self.m}³' if cube else f'{self.m}×{self.n}×{self.k}'} float16"

    def inputs(self) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng(0)
        a = random.standard_normal((self.m, self.k), np.float32).astype(np.float16)
        return a, random.standard_normal((self.k, self.n), np.float32).astype(np.float16)

    def sample(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return gemm(a, b)

    def numpy(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        # NumPy has no BLAS for float16.
        return a.astype(np.float32) @ b.astype(np.float32)

    def verify(self, a: np.ndarray, b: np.ndarray, result: np.ndarray) -> None:
        exact = a.astype(np.float64) @ b.astype(np.float64)
        if not np.abs(result - exact).max() < 1e-6 * self.k:
            raise AssertionError(f"{self}: wrong result")


Problem = Add | Gemm


def timed(
    problem: Problem, solve: Solver, inputs: tuple[np.ndarray, np.ndarray], clock: Clock
) -> float:
    """The seconds that `solve` takes. Its result is verified afterwards."""
    start = clock()
    result = solve(*inputs)
    seconds = clock() - start
    problem.verify(*inputs, result)
    return seconds


def timed_sample(problem: Problem, clock: Clock = time.perf_counter) -> tuple[float, int]:
    """The seconds that our sample takes with checks and timing on, and its instructions."""
    with ascendkit.Device(check="error") as device:
        seconds = timed(problem, problem.sample, problem.inputs(), clock)
    return seconds, sum(report.instructions for report in device.launches)
