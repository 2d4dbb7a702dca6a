"""Measures the GEMM sample at sizes that are too large for the tests.

    python -m benchmarks.gemm [--write]   # modelled time and counted traffic, some minutes

It exits with 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import ascendkit
from ascendkit.tiling import plan_matmul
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


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--write", action="store_true", help="put the table into the GEMM page")
    misses = modelled(parser.parse_args().write)
    for miss in misses:
        print(f"missed: {miss}", file=sys.stderr)
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
