"""Our samples beside Triton's interpreter, Pallas's interpret mode and NumPy."""

from benchmarks.speed.problems import Add, Clock, Gemm, Problem, Solver, timed
from benchmarks.speed.results import Table, seconds

_ROUNDS = 3
_CONTENDERS = ("ascendkit", "Triton", "Pallas", "NumPy")
_TARGETS: dict[Problem, int] = {Gemm(2048, 2048, 2048): 5, Add(1 << 24): 4}
"""How many times as fast as Triton. Pallas would take minutes at these sizes."""
_SMALLER = (Gemm(1024, 1024, 1024), Add(1 << 21))


def measure(clock: Clock) -> Table:
    table = Table(("Problem", *_CONTENDERS, "Pallas / ascendkit", "Triton / ascendkit", "Target"))
    for problem in (*_TARGETS, *_SMALLER):
        best = _race(problem, clock)
        ratios = {name: time / best["ascendkit"] for name, time in best.items()}
        target = _TARGETS.get(problem, 0)
        table.add(
            str(problem),
            *(seconds(best[name]) if name in best else "not run" for name in _CONTENDERS),
            *(f"{ratios[name]:.1f}" if name in best else "" for name in ("Pallas", "Triton")),
            f"at least {target}" if target else "",
            met=ratios["Triton"] >= target,
        )
    return table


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
    solvers: dict[str, Solver] = {
        "ascendkit": problem.sample,
        "Triton": triton_kernels.add if adds else triton_kernels.gemm,
        "NumPy": problem.numpy,
    }
    if problem in _SMALLER:
        solvers["Pallas"] = pallas_kernels.add if adds else pallas_kernels.gemm
    return solvers
