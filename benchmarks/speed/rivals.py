"""Our samples beside Triton's interpreter, Pallas's interpret mode and NumPy."""

from functools import partial

from benchmarks.speed.problems import Add, Clock, Gemm, Problem, Solver, timed
from benchmarks.speed.results import Table, seconds

_ROUNDS = 3
_RIVALS = ("NumPy", "Pallas", "Triton", "Triton, no masks")
_TARGETS: dict[Problem, int] = {Gemm(2048, 2048, 2048): 8, Add(1 << 24): 7}
"""How many times as fast as Triton without masks. Pallas would take minutes at these sizes."""
_SMALLER = (Gemm(768, 768, 768), Add(1 << 21))


def measure(clock: Clock) -> Table:
    table = Table(("Problem", "ascendkit", *_RIVALS))
    for problem in (*_TARGETS, *_SMALLER):
        best = _race(problem, clock)
        ours, target = best["ascendkit"], _TARGETS.get(problem, 0)
        cells = {name: f"{seconds(time)} ({_factor(time / ours)})" for name, time in best.items()}
        table.add(
            str(problem),
            seconds(ours),
            *(cells.get(name, "not run") for name in _RIVALS),
            target=f"at least {target}×",
            met=best["Triton, no masks"] >= target * ours,
        )
    return table


def _factor(ratio: float) -> str:
    return f"{ratio:.1f}×" if ratio >= 1 else f"{ratio:.2f}×"


def _race(problem: Problem, clock: Clock) -> dict[str, float]:
    """Each contender's best time. They take turns, so that a busy spell slows them all."""
    solvers, inputs = _solvers(problem), problem.inputs()
    rounds = [
        {name: timed(problem, solve, inputs, clock) for name, solve in solvers.items()}
        for _ in range(_ROUNDS)
    ]
    return {name: min(times[name] for times in rounds) for name in solvers}


def _solvers(problem: Problem) -> dict[str, Solver]:
    # Imported late: the other measurements need neither, and would count their memory.
    from benchmarks.speed import pallas_kernels, triton_kernels

    adds = isinstance(problem, Add)
    triton = triton_kernels.add if adds else triton_kernels.gemm
    solvers: dict[str, Solver] = {
        "ascendkit": problem.sample,
        "Triton": triton,
        "Triton, no masks": partial(triton, masked=False),
        "NumPy": problem.numpy,
    }
    if problem in _SMALLER:
        solvers["Pallas"] = pallas_kernels.add if adds else pallas_kernels.gemm
    return solvers
