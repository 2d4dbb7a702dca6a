"""Measures the TRSM and GETRF samples at sizes that are too large for the tests.

    python -m benchmarks.solvers modelled [--write]   # time and traffic to n = 4096, 20 minutes
    python -m benchmarks.solvers host                 # GETRF at n = 1024, with checks on

Each exits with 1 if a target is missed.
"""

import argparse
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
from scipy.linalg import lapack

import ascendkit
from benchmarks.solvers.runs import Runs, random_matrix, run_getrf, run_trsm
from benchmarks.solvers.traffic import levels
from examples.getrf.getrf import getrf

_PAGE = Path(__file__).parents[2] / "docs" / "operator_practice" / "solver_scheduling.md"
_RUNNERS = {"TRSM": run_trsm, "GETRF": run_getrf}
_SIZES, _PARTS = (256, 512, 1024, 2048, 4096), ("910B3", "950PR")
_LEAST_GAIN, _MOST_SECONDS, _MOST_RESIDUAL = 1.25, 60, 30


def cells(operator: str, n: int, runs: Runs) -> list[dict[str, str]]:
    """This problem's row in each of the page's three tables."""
    overlap, serial = runs.overlap.time_us, runs.serial.time_us
    loop = sum(report.time_us for report in runs.host_loop)
    return [
        {
            "Lower bound (µs)": f"{runs.bounds.lower_bound:,.0f}",
            "Overlap (µs)": f"{overlap:,.0f}",
            "Serial (µs)": f"{serial:,.0f}",
            "Gain": f"{serial / overlap:.2f}",
            "From look-ahead": f"{serial / runs.look_ahead.time_us:.2f}",
        },
        {
            f"{name} (MB)": f"{level.counted / 1e6:,.1f} ({level.ratio:.2f}×)"
            for name, level in levels(operator, n, runs.overlap).items()
        },
        {
            "Launches": str(len(runs.host_loop)),
            "Host loop (µs)": f"{loop:,.0f}",
            "Gain of one launch": f"{loop / overlap:.2f}",
        },
    ]


def misses_of(operator: str, n: int, runs: Runs) -> list[str]:
    misses = [
        f"{name} traffic is {level.ratio:.2f} times its bound, and {level.ceiling:.2f} is derived"
        for name, level in levels(operator, n, runs.overlap).items()
        if not 1 <= level.ratio <= level.ceiling
    ]
    if not runs.bounds.lower_bound <= runs.overlap.time_us <= runs.serial.time_us:
        misses.append("the overlapped time is not between the lower bound and the serial time")
    return misses


def modelled(sizes: list[int], parts: list[str], write: bool) -> list[str]:
    misses = []
    for (operator, run), part in product(_RUNNERS.items(), parts):
        gain = 0.0
        for n in sizes:
            runs, case = run(n, part), f"{operator} on {part}, n = {n}"
            print(case)
            for row in cells(operator, n, runs):
                print(
                    "  " + "; ".join(f"{name} {value}" for name, value in row.items()), flush=True
                )
                if write:
                    write_row({"Operator": operator, "Part": part, "n": str(n), **row})
            misses += [f"{case}: {miss}" for miss in misses_of(operator, n, runs)]
            gain = max(gain, runs.serial.time_us / runs.overlap.time_us)
        if gain < _LEAST_GAIN:
            misses.append(f"{operator} on {part} gains only {gain:.2f} at these sizes")
    return misses


def write_row(row: dict[str, str]) -> None:
    """Put a row into the page's table that has its columns, in place of the same problem's."""

    def problem(line: str) -> tuple[int, str, int]:
        operator, part, n = line.strip("| ").split(" | ")[:3]
        return list(_RUNNERS).index(operator), part, int(n)

    lines = _PAGE.read_text("utf-8").split("\n")
    heading, new = (f"| {' | '.join(words)} |" for words in (row.keys(), row.values()))
    first = lines.index(heading) + 2
    stop = lines.index("", first)
    rows = {problem(line): line for line in [*lines[first:stop], new]}
    lines[first:stop] = [rows[key] for key in sorted(rows)]
    _PAGE.write_text("\n".join(lines), "utf-8")


def host() -> list[str]:
    a = random_matrix(1024)
    start = time.process_time()
    with ascendkit.Device() as device:
        lu, piv, _ = getrf(a)
    seconds, report = time.process_time() - start, device.launches[0]
    print(f"n = 1024, checks on: {report.instructions:,} instructions, {seconds:.1f} s of CPU")
    # At this size, rounding decides between some pivots, so they are not compared with LAPACK's.
    lower, upper = np.tril(lu, -1) + np.eye(len(a)), np.triu(lu)
    error = np.linalg.norm(lower @ upper - lapack.slaswp(a, piv), 1)
    residual = error / (len(a) * np.linalg.norm(a, 1) * lapack.slamch("E"))
    print(f"scaled residual {residual:.3f}, largest multiplier {abs(lower).max():.3f}")
    misses = [finding.message for finding in report.findings]
    if not (residual < _MOST_RESIDUAL and abs(lower).max() <= 1):
        misses.append("the factors are wrong")
    if seconds > _MOST_SECONDS:
        misses.append(f"it takes over {_MOST_SECONDS} s")
    return misses


def _order(text: str) -> int:
    if int(text) < 256 or int(text) % 64:
        raise argparse.ArgumentTypeError("the bounds are derived for multiples of 64 from 256")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["modelled", "host"])
    parser.add_argument("--sizes", type=_order, nargs="+", default=_SIZES, metavar="N")
    parser.add_argument("--parts", choices=_PARTS, nargs="+", default=_PARTS)
    parser.add_argument("--write", action="store_true", help="put the tables into the docs")
    chosen = parser.parse_args()
    misses = host() if chosen.what == "host" else modelled(chosen.sizes, chosen.parts, chosen.write)
    sys.stderr.writelines(f"missed: {miss}\n" for miss in misses)
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
