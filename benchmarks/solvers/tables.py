"""The solvers' figures, and their places in the docs."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from ascendkit.hardware.parts import find_part
from benchmarks.pages import APPENDIX, PRACTICE, Paragraph, Table, wrapped
from benchmarks.solvers.runs import Problem, launches
from benchmarks.solvers.traffic import Level, leading_ratio, levels

_TRSM_PAGE, _GETRF_PAGE = PRACTICE / "trsm.md", PRACTICE / "getrf.md"
_SCHEDULING, _APPENDIX = PRACTICE / "solver_scheduling.md", APPENDIX / "solver_bounds.md"

_SIZES = [("910B3", 256), ("910B3", 1024), ("950PR", 1024)]
_TRSM = [Problem("TRSM", part, n) for part, n in _SIZES]
_GETRF = [Problem("GETRF", part, n) for part, n in _SIZES]
COMPARED = _TRSM + _GETRF
"""These run under every schedule."""
LARGEST = Problem("TRSM", "910B3", 4096), Problem("GETRF", "910B3", 4096)
"""These take minutes, and run under the default schedule alone."""
PROBLEMS = sorted([*COMPARED, *LARGEST], key=lambda problem: (problem.operator != "TRSM", problem))
_QUICK = [Problem("TRSM", "910B3", 256), Problem("GETRF", "910B3", 256)]
_PARTS = list(product(("TRSM", "GETRF"), ("910B3", "950PR")))

Rows = Iterator[tuple[object, ...]]


def traffic_of(problem: Problem) -> dict[str, Level]:
    return levels(problem.operator, problem.n, launches(problem, "overlap")[0])


def _distance(problem: Problem) -> float:
    return problem.time_us() / problem.lower_bound_us()


def _at_the_largest(problem: Problem) -> str:
    return (
        f"At n = {problem.n} on {problem.part}, the kernel takes {_distance(problem):.1f} times "
        f"the bound of its idealised task graph, and moves {traffic_of(problem)['GM'].ratio:.1f} "
        f"times the least possible bytes."
    )


def _trsm_finding() -> str:
    _, older, newer = _TRSM
    return wrapped(
        f"At n = {older.n}, overlapping Cube and Vector work makes the solve {older.gain():.2f} "
        f"times as fast on {older.part}, and {newer.gain():.2f} times on {newer.part}. "
        + _at_the_largest(LARGEST[0])
    )


def _getrf_finding() -> str:
    _, older, _ = _GETRF
    return wrapped(
        f"Overlapping Cube and Vector work gains little by itself: "
        f"**{older.gain('look-ahead'):.2f}** at n = {older.n} on {older.part}. The panel takes "
        f"most of the time, and a pipeline among its Vector cores raises the gain to "
        f"{older.gain():.2f}. " + _at_the_largest(LARGEST[1])
    )


def _trsm_rows(problem: Problem) -> Rows:
    times = f"{problem.time_us('serial'):,.1f}", f"{problem.time_us():,.1f}"
    yield problem.part, problem.n, *times, f"{problem.gain():.2f}"


def _getrf_rows(problem: Problem) -> Rows:
    times = f"{problem.time_us('serial'):,.1f}", f"{problem.time_us():,.1f}"
    gains = f"{problem.gain('look-ahead'):.2f}", f"{problem.gain():.2f}"
    yield problem.part, problem.n, *times, *gains


def _distance_rows(problem: Problem) -> Rows:
    time = f"{problem.lower_bound_us():,.0f}", f"{_distance(problem):.2f}"
    yield problem.operator, problem.n, *time, f"{traffic_of(problem)['GM'].ratio:.2f}"


def _leading_rows(case: tuple[str, str]) -> Rows:
    operator, part = case
    ratios = (leading_ratio(operator, find_part(part), outer) for outer in (False, True))
    yield operator, part, *(f"{ratio:.1f}" for ratio in ratios)


def _traffic_rows(problem: Problem) -> Rows:
    counted = traffic_of(problem).values()
    yield *problem, *(f"{level.counted / 1e6:,.1f} ({level.ratio:.2f}×)" for level in counted)


def _host_loop_rows(problem: Problem) -> Rows:
    count, loop = len(launches(problem, "host loop")), problem.time_us("host loop")
    yield *problem, count, f"{loop:,.0f}", f"{loop / problem.time_us():.2f}"


_TIMES = ("Part", "n", "Serial (µs)", "Overlap (µs)")
_PROBLEM = ("Operator", "Part", "n")
SECTIONS: list[Table[Any] | Paragraph] = [
    Table(
        _APPENDIX,
        "leading",
        ("Operator", "Part", "Blocks of 64 alone", "With the outer block"),
        "<<>>",
        _leading_rows,
        _PARTS,
        quick=_PARTS,
    ),
    Table(
        _SCHEDULING,
        "distances",
        ("Operator", "n", "Graph's bound (µs)", "Time over that", "Traffic over its bound"),
        "<>>>>",
        _distance_rows,
        [problem for problem in PROBLEMS if problem.part == "910B3"],
        quick=_QUICK,
    ),
    Paragraph(_TRSM_PAGE, "finding", _trsm_finding),
    Table(_TRSM_PAGE, "gains", (*_TIMES, "Gain"), "<>>>>", _trsm_rows, _TRSM, quick=_QUICK[:1]),
    Paragraph(_GETRF_PAGE, "finding", _getrf_finding),
    Table(
        _GETRF_PAGE,
        "gains",
        (*_TIMES, "Gain of Cube and Vector overlap", "With the panel's pipeline"),
        "<>>>>>",
        _getrf_rows,
        _GETRF,
        quick=_QUICK[1:],
    ),
    Table(
        _APPENDIX,
        "traffic",
        (*_PROBLEM, "HBM (MB)", "GM (MB)", "L0 (MB)"),
        "<<>>>>",
        _traffic_rows,
        PROBLEMS,
        quick=_QUICK,
    ),
    Table(
        _APPENDIX,
        "host loop",
        (*_PROBLEM, "Launches", "Host loop (µs)", "Gain of one launch"),
        "<<>>>>",
        _host_loop_rows,
        [problem for problem in COMPARED if problem.part == "910B3"],
        quick=_QUICK[:1],
    ),
]
