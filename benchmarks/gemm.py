"""Measures the GEMM sample at sizes that are too large for the tests.

    python -m benchmarks.gemm [--write]          # modelled time and counted traffic
    python -m benchmarks.gemm --thin [--write]   # the default plan against the best of a grid

Each takes some minutes. It exits with 1 if a target is missed.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import ascendkit
from ascendkit import LaunchReport
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.tiling import MatmulPlan, plan_matmul, tune
from benchmarks.pages import APPENDIX, PRACTICE, Paragraph, Table, publish, wrapped
from examples.gemm.gemm import gemm


class Product(NamedTuple):
    part: str
    m: int
    n: int
    k: int
    dtype: str = "float16"
    trans_b: bool = False

    def __str__(self) -> str:
        return f"{self.m}×{self.n}×{self.k} {self.dtype}" + ", B transposed" * self.trans_b

    def plan(self) -> MatmulPlan:
        return plan_matmul(self.m, self.n, self.k, self.dtype, self.part, trans_b=self.trans_b)


def _square(part: str, size: int, dtype: str = "float16") -> Product:
    return Product(part, size, size, size, dtype)


_PAGE, _APPENDIX = PRACTICE / "gemm.md", APPENDIX / "gemm_figures.md"
_LARGE, _ALIGNED, _RAGGED = (_square("910B3", size) for size in (4096, 1024, 1000))
_NARROW = Product("910B3", 1, 512, 7168)
_SQUARES = (
    _square("910B1", 8192),
    _LARGE,
    _square("910B3", 4096, "int8"),
    _square("910B3", 2048, "float32"),
    _ALIGNED,
    _square("950PR", 4096),
)
_BEST_PUBLISHED_US = {_square("910B1", 8192): 4012.44}
_MOST_TIME, _MOST_TRAFFIC = 1.1, 1.25
_THIN = (
    Product("910B3", 1, 4096, 4096),
    _NARROW,
    Product("910B1", 1, 768, 5120, "float32", True),
    Product("910B3", 8, 1536, 7168, "int8", True),
    Product("910B3", 20, 6144, 4096),
    Product("910B1", 48, 1000, 3000),
    Product("910B3", 100, 256, 8192, trans_b=True),
    Product("910B3", 160, 6144, 2048),
    Product("950PR", 1, 4096, 4096, trans_b=True),
    Product("950PR", 32, 576, 7168),
    Product("950PR", 160, 2048, 4096),
)


def _grid(default: MatmulPlan) -> Iterator[MatmulPlan]:
    """Every plan of these sizes that fits, and gives no core more than five tiles."""
    m, n, k, cores = default.m, default.n, default.k, default.part.cube_cores
    unit = 32 if default.dtype.itemsize == 1 else 16
    heights = {round_up(m, unit), round_up(ceil_div(m, 2), unit), min(128, round_up(m, unit))}
    widths = {32, 64, 128, 256, 512, *(round_up(ceil_div(n, i * cores), unit) for i in (1, 2))}
    plan = partial(plan_matmul, m, n, k, default.dtype, default.part, trans_b=default.trans_b)
    for tile_m, tile_n in product(sorted(heights), sorted(widths)):
        tiles = ceil_div(m, tile_m) * ceil_div(n, tile_n)
        for split_k, chunk_k in product({1, 2, 4, max(1, cores // tiles)}, (128, 256, 512, 1024)):
            if tiles * split_k <= 5 * cores and tile_n < 2 * n:
                with suppress(ValueError):
                    yield plan(tile_m=tile_m, tile_n=tile_n, chunk_k=chunk_k, split_k=split_k)


def _run(plan: MatmulPlan) -> None:
    b = np.empty((plan.n, plan.k) if plan.trans_b else (plan.k, plan.n), plan.dtype)
    gemm(np.empty((plan.m, plan.k), plan.dtype), b, trans_b=plan.trans_b, plan=plan)


@cache
def _launch(case: Product) -> LaunchReport:
    with ascendkit.Device(case.part, check="off", timing_only=True) as device:
        _run(case.plan())
    return device.launches[0]


@cache
def _tuned(case: Product) -> tuple[float, int]:
    """The best time in the grid, and the number of plans that were tried."""
    plans = dict.fromkeys([case.plan(), *_grid(case.plan())])
    trials = tune(_run, plans, case.part, check="off").trials
    return trials[0].time_us, len(trials)


def _over_bound(case: Product) -> float:
    return _launch(case).bytes_moved["GM->L1"] / case.plan().traffic["GM->L1"].lower_bound


def _finding() -> str:
    ragged = _launch(_RAGGED).time_us / _launch(_ALIGNED).time_us
    return wrapped(
        f"With tiles that fill L0C, a large product on 910B3 loads {_over_bound(_LARGE):.2f} times "
        f"the least possible bytes, and keeps the Cube {_launch(_LARGE).pipes['AIC.M'].share:.0%} "
        f"busy. Rows that are not aligned are costly: {_RAGGED.m}³ takes {ragged:.1f} times as "
        f"long as {_ALIGNED.m}³. A product with few rows is bound by reading B, so the planner "
        f"splits K until enough cores take part."
    )


def _summary_rows(case: Product) -> Iterator[tuple[object, ...]]:
    plan, report = case.plan(), _launch(case)
    timing = f"{report.time_us:,.1f}", f"{report.pipes['AIC.M'].share:.0%}"
    yield case, f"{plan.tile_m}×{plan.tile_n}", plan.split_k, *timing


def _square_rows(case: Product) -> Iterator[tuple[object, ...]]:
    report = _launch(case)
    timing = f"{report.time_us:,.0f}", f"{report.pipes['AIC.M'].share:.0%}"
    traffic = f"{report.bytes_moved['GM->L1']:,}", f"{_over_bound(case):.2f}"
    yield case.part, f"{case.m}³", case.dtype, *timing, *traffic


def _thin_rows(case: Product) -> Iterator[tuple[object, ...]]:
    plan, time_us, (best, tried) = case.plan(), _launch(case).time_us, _tuned(case)
    figures = f"{time_us:.1f}", tried, f"{time_us / best:.2f}"
    yield case.part, case, f"{plan.tile_m}×{plan.tile_n}", plan.split_k, *figures


_TIMING = ("Modelled time (µs)", "Cube busy")
_DEFAULT_PLANS: list[Table[Any] | Paragraph] = [
    Paragraph(_PAGE, "finding", _finding),
    Table(
        _PAGE,
        "summary",
        ("M×N×K on 910B3", "Tile", "Parts of K", *_TIMING),
        "<>>>>",
        _summary_rows,
        (_LARGE, _ALIGNED, _RAGGED, _NARROW),
        quick=(_ALIGNED, _RAGGED, _NARROW),
    ),
    Table(
        _APPENDIX,
        "sizes",
        ("Part", "Size", "Type", *_TIMING, "Bytes into L1", "Over the bound"),
        "<><>>>>",
        _square_rows,
        _SQUARES,
        quick=[_ALIGNED],
    ),
]
_TUNED_PLANS = Table(
    _APPENDIX,
    "thin",
    ("Part", "M×N×K", "Tile", "Parts of K", "Modelled µs", "Plans tried", "Over the best"),
    "<<>>>>>",
    _thin_rows,
    _THIN,
)
SECTIONS = [*_DEFAULT_PLANS, _TUNED_PLANS]


def _square_misses() -> Iterator[str]:
    for case in _SQUARES:
        report, predicted = _launch(case), case.plan().bytes_moved
        if report.bytes_moved != predicted:
            yield f"{case} on {case.part}: counted {report.bytes_moved}, predicted {predicted}"
        if _over_bound(case) > _MOST_TRAFFIC:
            yield f"{case} on {case.part}: traffic is over {_MOST_TRAFFIC} times the bound"
        if report.time_us > _MOST_TIME * _BEST_PUBLISHED_US.get(case, report.time_us):
            yield f"{case} on {case.part}: time is over {_MOST_TIME} times the best published run"


def _thin_misses() -> Iterator[str]:
    for case in _THIN:
        if (ratio := _launch(case).time_us / _tuned(case)[0]) > _MOST_TIME:
            yield f"{case} on {case.part}: another plan is {ratio:.2f} times as fast"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--write", action="store_true", help="put the tables into the docs")
    parser.add_argument("--thin", action="store_true", help="measure products of few rows")
    options = parser.parse_args()
    publish([_TUNED_PLANS] if options.thin else _DEFAULT_PLANS, options.write)
    misses = list(_thin_misses() if options.thin else _square_misses())
    for miss in misses:
        print(f"missed: {miss}", file=sys.stderr)
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
