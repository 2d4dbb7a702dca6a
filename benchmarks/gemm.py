"""Measures the GEMM sample at sizes that are too large for the tests.

    python -m benchmarks.gemm [--write]          # modelled time and counted traffic
    python -m benchmarks.gemm --thin [--write]   # the default plan against the best of a grid

Each takes some minutes. It exits with 1 if a target is missed.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

import ascendkit
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.tiling import MatmulPlan, plan_matmul, tune
from benchmarks.pages import markdown_table, replace_sections
from examples.gemm.gemm import gemm

_PAGE = Path(__file__).parents[1] / "docs" / "operator_practice" / "gemm.md"
_HEADING = (
    "Part",
    "Size",
    "Type",
    "Modelled time (µs)",
    "Cube busy",
    "Bytes into L1",
    "Over the bound",
)
_CASES = (
    ("910B1", 8192, "float16"),
    ("910B3", 4096, "float16"),
    ("910B3", 4096, "int8"),
    ("910B3", 2048, "float32"),
    ("950PR", 8192, "float16"),
    ("950PR", 4096, "float16"),
)
_BEST_PUBLISHED_US = {("910B1", 8192, "float16"): 4012.44}
_MOST_TIME, _MOST_TRAFFIC = 1.1, 1.25
_THIN_CASES = (
    ("910B3", 1, 4096, 4096, "float16", False),
    ("910B3", 1, 512, 7168, "float16", False),
    ("910B1", 1, 768, 5120, "float32", True),
    ("910B3", 8, 1536, 7168, "int8", True),
    ("910B3", 20, 6144, 4096, "float16", False),
    ("910B1", 48, 1000, 3000, "float16", False),
    ("910B3", 100, 256, 8192, "float16", True),
    ("910B3", 160, 6144, 2048, "float16", False),
    ("950PR", 1, 4096, 4096, "float16", True),
    ("950PR", 32, 576, 7168, "float16", False),
    ("950PR", 160, 2048, 4096, "float16", False),
)
"""The part, M, N, K, the type, and whether B is transposed."""


def modelled(write: bool) -> list[str]:
    rows, misses = [], []
    for case in _CASES:
        part, size, dtype = case
        a, b = np.zeros((2, size, size), dtype)
        with ascendkit.Device(part, check="off", timing_only=True) as device:
            gemm(a, b)
        report, plan = device.launches[0], plan_matmul(size, size, size, dtype, part)
        counted = report.bytes_moved["GM->L1"]
        ratio = counted / plan.traffic["GM->L1"].lower_bound
        timing = f"{report.time_us:,.0f}", f"{report.pipes['AIC.M'].share:.0%}"
        rows.append((part, f"{size}³", dtype, *timing, f"{counted:,}", f"{ratio:.2f}"))
        if report.bytes_moved != plan.bytes_moved:
            misses.append(f"{case}: counted {report.bytes_moved}, predicted {plan.bytes_moved}")
        if ratio > _MOST_TRAFFIC:
            misses.append(f"{case}: traffic is over {_MOST_TRAFFIC} times the bound")
        if report.time_us > _MOST_TIME * _BEST_PUBLISHED_US.get(case, report.time_us):
            misses.append(f"{case}: time is over {_MOST_TIME} times the best published run")
    print(table := markdown_table(_HEADING, "<><>>>>", rows))
    if write:
        replace_sections(_PAGE, {"sizes": table})
    return misses


def _grid(default: MatmulPlan) -> Iterator[MatmulPlan]:
    """Every plan of these sizes that fits, and gives no core more than five tiles."""
    m, n, k, cores = default.m, default.n, default.k, default.part.cube_cores
    unit = 32 if default.dtype.itemsize == 1 else 16
    heights = {round_up(m, unit), round_up(ceil_div(m, 2), unit), min(128, round_up(m, unit))}
    widths = {32, 64, 128, 256, 512, *(round_up(ceil_div(n, i * cores), unit) for i in (1, 2))}
    for tile_m, tile_n in product(sorted(heights), sorted(widths)):
        tiles = ceil_div(m, tile_m) * ceil_div(n, tile_n)
        for split_k, chunk_k in product({1, 2, 4, max(1, cores // tiles)}, (128, 256, 512, 1024)):
            if tiles * split_k <= 5 * cores and tile_n < 2 * n:
                sizes = {"tile_m": tile_m, "tile_n": tile_n, "chunk_k": chunk_k, "split_k": split_k}
                with suppress(ValueError):
                    yield plan_matmul(
                        m, n, k, default.dtype, default.part, trans_b=default.trans_b, **sizes
                    )


def _run(plan: MatmulPlan) -> None:
    b = np.empty((plan.n, plan.k) if plan.trans_b else (plan.k, plan.n), plan.dtype)
    gemm(np.empty((plan.m, plan.k), plan.dtype), b, trans_b=plan.trans_b, plan=plan)


def thin(write: bool) -> list[str]:
    rows, misses = [], []
    for part, m, n, k, dtype, trans_b in _THIN_CASES:
        default = plan_matmul(m, n, k, dtype, part, trans_b=trans_b)
        trials = tune(_run, dict.fromkeys([default, *_grid(default)]), part, check="off").trials
        time_us = next(trial.time_us for trial in trials if trial.candidate == default)
        shape = f"{m}×{n}×{k} {dtype}" + ", B transposed" * trans_b
        tile = f"{default.tile_m}×{default.tile_n}"
        ratio = time_us / trials[0].time_us
        figures = f"{time_us:.1f}", len(trials), f"{ratio:.2f}"
        rows.append((part, shape, tile, default.split_k, *figures))
        if ratio > _MOST_TIME:
            misses.append(f"{shape} on {part}: {trials[0].candidate!r} is {ratio:.2f} times faster")
    heading = ("Part", "M×N×K", "Tile", "Parts of K", "Modelled µs", "Plans tried", "Over the best")
    print(table := markdown_table(heading, "<<>>>>>", rows))
    if write:
        replace_sections(_PAGE, {"thin": table})
    return misses


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--write", action="store_true", help="put the table into the GEMM page")
    parser.add_argument("--thin", action="store_true", help="measure products of few rows")
    options = parser.parse_args()
    misses = (thin if options.thin else modelled)(options.write)
    for miss in misses:
        print(f"missed: {miss}", file=sys.stderr)
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
