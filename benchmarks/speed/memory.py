"""The peak memory of a process that runs one sample."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.speed.problems import Add, Clock, Gemm, Problem
from benchmarks.speed.results import Table

_SPARE_BYTES = 500e6
_PROBLEMS = (Gemm(4096, 4096, 4096), Add(1 << 24), Add(1 << 22, 64))


def measure(_: Clock) -> Table:
    table = Table(("Problem", "Arrays", "Peak"))
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for problem, (arrays, peak) in zip(_PROBLEMS, pool.map(_run, _PROBLEMS), strict=True):
            limit = 2 * arrays + _SPARE_BYTES
            sizes = (f"{size / 1e6:.0f} MB" for size in (arrays, peak))
            table.add(str(problem), *sizes, target=f"under {limit / 1e6:.0f} MB", met=peak < limit)
    return table


def _run(problem: Problem) -> tuple[int, int]:
    """The bytes of the inputs and the result, and of this process at its peak."""
    inputs = problem.inputs()
    result = problem.sample(*inputs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    problem.verify(*inputs, result)
    arrays = sum(array.nbytes for array in (*inputs, result))
    return arrays, peak if sys.platform == "darwin" else 1024 * peak
