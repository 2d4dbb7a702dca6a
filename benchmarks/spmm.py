"""Times the SpMM sample in the cycle model, step by step and beside the dense GEMM.

python -m benchmarks.spmm [--write]   # a few minutes; exits with 1 if a target is missed
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ascendkit
from ascendkit import LaunchReport
from benchmarks.pages import markdown_table, replace_sections
from examples.gemm.gemm import gemm
from examples.spmm.spmm import spmm


class Case(NamedTuple):
    part: str
    dtype: str
    m: int
    n: int
    k: int


_PAGE = Path(__file__).parents[1] / "docs" / "operator_practice" / "sparse.md"
_OFF = {"layout": "plain", "prefetch": False, "gather": False}
_STEPS: dict[str, dict[str, Any]] = {
    "Plain port": _OFF,
    "Padded": _OFF | {"layout": "padded"},
    "Swizzled": _OFF | {"layout": "swizzled"},
    "Padded, prefetch": {"gather": False},
    "All on, but plain layout": {"layout": "plain"},
    "All on, swizzled": {"layout": "swizzled"},
    "All on": {},
}
_SPARSE_CUBE_STEPS = {"Plain port": _OFF, "Prefetch": {"gather": False}, "All on": {}}
_PIPES = ("AIC.M", "AIC.MTE2", "AIC.FIX", "AIV.V")

# These shapes give each of the 20 Cube cores the same number of tiles, sparse or dense.
_FLOAT16 = Case("910B3", "float16", 1280, 1024, 2048)
_FLOAT32 = _FLOAT16._replace(dtype="float32")
_INT8 = Case("910B3", "int8", 2560, 2048, 2048)
_OTHERS = (
    Case("910B3", "int8", 1280, 1024, 8192),
    Case("910B3", "int8", 2560, 2048, 256),
    Case("910B3", "int8", 16, 5120, 2048),
    Case("910B3", "float16", 16, 5120, 2048),
    Case("910B3", "float16", 1024, 1024, 1024),
    Case("910B3", "float16", 256, 256, 256),
    Case("910B3", "float32", 16, 5120, 2048),
    Case("910B3", "float32", 1024, 1024, 1024),
    Case("950PR", "int8", 1024, 1024, 2048),
    Case("950PR", "float16", 16, 4096, 2048),
    Case("950PR", "float16", 1024, 1024, 2048),
    Case("950PR", "float32", 1024, 1024, 2048),
)
_GAINS_OVER_PLAIN = {_FLOAT16: 2.0, _FLOAT32: 1.3}
_GAIN_OVER_DENSE = 1.5


def _launch(case: Case, operator: Callable[..., object], transposed: bool = False) -> LaunchReport:
    a, b = np.zeros((case.m, case.k), case.dtype), np.zeros((case.k, case.n), case.dtype)
    with ascendkit.Device(case.part, check="off", timing_only=True) as device:
        operator(a, b.T if transposed else b)
    return device.launches[0]


@cache
def sparse_run(case: Case, **switches: Any) -> LaunchReport:
    return _launch(case, partial(spmm, **switches))


@cache
def dense_run(case: Case) -> LaunchReport:
    """The faster of the two ways to store B, since `spmm` also gets B as it suits it."""
    runs = (_launch(case, partial(gemm, hf32=True, trans_b=flip), flip) for flip in (False, True))
    return min(runs, key=lambda report: report.time_us)


def _step_rows() -> Iterator[list[str]]:
    for case, steps in ((_FLOAT16, _STEPS), (_FLOAT32, _STEPS), (_INT8, _SPARSE_CUBE_STEPS)):
        reports = {step: sparse_run(case, **switches) for step, switches in steps.items()}
        for step, report in (reports | {"Dense GEMM": dense_run(case)}).items():
            gain = reports["Plain port"].time_us / report.time_us
            yield [
                *(case.dtype, step, f"{report.time_us:.1f}", f"{gain:.2f}"),
                *(f"{report.bank_conflicts:,}", f"{report.bank_conflict_us:.1f}"),
                *(f"{report.pipes[p].share:.0%}" if p in report.pipes else "" for p in _PIPES),
            ]


def _shape_rows() -> Iterator[list[str]]:
    for case in (_INT8, *_OTHERS):
        reports = sparse_run(case, **_OFF), sparse_run(case), dense_run(case)
        plain, tuned, dense = (report.time_us for report in reports)
        yield [
            *(case.part, case.dtype, f"{case.m} × {case.n} × {case.k}"),
            *(f"{time:.1f}" for time in (plain, tuned, dense)),
            *(f"{plain / tuned:.2f}", f"{dense / tuned:.2f}"),
        ]


def tables() -> dict[str, str]:
    steps = ["Type", "Step", "Time (µs)", "Gain", "Conflicts", "Lost to them (µs)"]
    steps += (pipe.partition(".")[2] for pipe in _PIPES)
    shapes = ["Part", "Type", "M × N × K", "Plain (µs)", "All on (µs)", "Dense (µs)"]
    shapes += ("Over plain", "Over dense")
    return {
        "steps": markdown_table(steps, "<<".ljust(len(steps), ">"), _step_rows()),
        "shapes": markdown_table(shapes, "<<<".ljust(len(shapes), ">"), _shape_rows()),
    }


def targets() -> Iterator[tuple[str, float, float]]:
    """Each target's name, the gain that was reached and the least that is wanted."""
    for case, least in _GAINS_OVER_PLAIN.items():
        gain = sparse_run(case, **_OFF).time_us / sparse_run(case).time_us
        yield f"{case.dtype} over the plain port", gain, least
    yield "int8 over dense", dense_run(_INT8).time_us / sparse_run(_INT8).time_us, _GAIN_OVER_DENSE


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--write", action="store_true", help="put the tables into the sparse page")
    write = parser.parse_args().write
    sections = tables()
    print(*sections.values(), sep="\n\n", end="\n\n")
    if write:
        replace_sections(_PAGE, sections)
    results = list(targets())
    for name, gain, least in results:
        print(f"{name}: {gain:.2f} times, {'missed' if gain < least else 'met'} (target {least})")
    return int(any(gain < least for _, gain, least in results))


if __name__ == "__main__":
    sys.exit(main())
