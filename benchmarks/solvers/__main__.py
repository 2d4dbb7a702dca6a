"""Measures the TRSM and GETRF samples at sizes that are too large for the tests.

    python -m benchmarks.solvers modelled [--write]   # time and traffic to n = 4096, 7 minutes
    python -m benchmarks.solvers host                 # GETRF at n = 1024, with checks on

Each exits with 1 if a target is missed.
"""

import argparse
import sys
import time

import numpy as np
from scipy.linalg import lapack

import ascendkit
from benchmarks.pages import publish
from benchmarks.solvers.runs import Problem, random_matrix
from benchmarks.solvers.tables import COMPARED, LARGEST, PROBLEMS, SECTIONS, traffic_of
from examples.getrf.getrf import getrf

_LEAST_GAIN, _MOST_SECONDS, _MOST_RESIDUAL = 1.25, 60, 30
_MOST_TRAFFIC = {"TRSM": 4.5, "GETRF": 7}
"""At GM, over the lower bound, for the largest problems."""


def misses_of(problem: Problem) -> list[str]:
    traffic = traffic_of(problem)
    misses = [
        f"{name} traffic is {level.ratio:.2f} times its bound, and {level.ceiling:.2f} is derived"
        for name, level in traffic.items()
        if not 1 <= level.ratio <= level.ceiling
    ]
    if problem.time_us() < problem.lower_bound_us():
        misses.append("the time is below the lower bound")
    if problem in COMPARED and problem.gain() < (_LEAST_GAIN if problem.n >= 1024 else 1):
        misses.append(f"overlap gains only {problem.gain():.2f}")
    if problem in LARGEST and traffic["GM"].ratio > _MOST_TRAFFIC[problem.operator]:
        misses.append(f"GM traffic is over {_MOST_TRAFFIC[problem.operator]} times its bound")
    return ["{} on {}, n = {}: {}".format(*problem, miss) for miss in misses]


def modelled(write: bool) -> list[str]:
    publish(SECTIONS, write)
    return [miss for problem in PROBLEMS for miss in misses_of(problem)]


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


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["modelled", "host"])
    parser.add_argument("--write", action="store_true", help="put the tables into the docs")
    chosen = parser.parse_args()
    misses = host() if chosen.what == "host" else modelled(chosen.write)
    sys.stderr.writelines(f"missed: {miss}\n" for miss in misses)
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
