"""Times the SpMM sample in the cycle model, step by step and beside the dense GEMM.

python -m benchmarks.spmm [--write]   # a few minutes; exits with 1 if a target is missed
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

import ascendkit
from ascendkit import LaunchReport
from benchmarks.pages import APPENDIX, PRACTICE, Paragraph, Table, publish, wrapped
from examples.gemm.gemm import gemm
from examples.spmm.spmm import spmm


class Case(NamedTuple):
    part: str
    dtype: str
    m: int
    n: int
    k: int


_PAGE, _APPENDIX = PRACTICE / "sparse.md", APPENDIX / "sparse_figures.md"
_PLAIN: dict[str, Any] = {"layout": "plain", "prefetch": False}
_PREFETCH: dict[str, Any] = {"layout": "plain"}
_SPARSE_CUBE_STEPS = {
    "Plain port": _PLAIN,
    "Plain port, writing strips": _PLAIN | {"gather": False},
    "All on": {},
}
_STEPS = {
    "Plain port": _PLAIN,
    "Plain port, writing strips": _PLAIN | {"gather": False},
    "Padded": _PLAIN | {"layout": "padded"},
    "Prefetch": _PREFETCH,
    "Prefetch, swizzled": {"layout": "swizzled"},
    "All on": {},
}
_PIPES = ("AIC.M", "AIC.MTE2", "AIC.FIX", "AIV.V")

# These shapes give each of the 20 Cube cores the same number of tiles, sparse or dense.
_FLOAT16 = Case("910B3", "float16", 1280, 1024, 2048)
_FLOAT32 = _FLOAT16._replace(dtype="float32")
_INT8 = Case("910B3", "int8", 2560, 2048, 2048)
_SMALL = Case("910B3", "float16", 256, 256, 256)
_DECODING = Case("910B3", "float16", 16, 5120, 2048)
_OTHERS = (
    Case("910B3", "int8", 1280, 1024, 8192),
    Case("910B3", "int8", 2560, 2048, 256),
    Case("910B3", "int8", 16, 5120, 2048),
    _DECODING,
    _SMALL,
    Case("950PR", "int8", 1024, 1024, 2048),
    Case("950PR", "float16", 16, 4096, 2048),
    Case("950PR", "float16", 1024, 1024, 2048),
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


def _shape(case: Case) -> str:
    return f"{case.m} × {case.n} × {case.k}"


def _gain(case: Case, over: dict[str, Any]) -> float:
    return sparse_run(case, **over).time_us / sparse_run(case).time_us


def _over_dense(case: Case) -> float:
    return dense_run(case).time_us / sparse_run(case).time_us


def _finding() -> str:
    return wrapped(
        f"On 910B3 the tuned kernel is {_gain(_FLOAT16, _PLAIN):.2f} times as fast as a plain port "
        f"in float16, and {_gain(_INT8, _PLAIN):.2f} times in int8. Double buffering gives nearly "
        f"all of that. Over a port that already has it, the layouts gain "
        f"{_gain(_FLOAT16, _PREFETCH):.2f} on a large product and "
        f"{_gain(_DECODING, _PREFETCH):.2f} on one of {_DECODING.m} rows. Against dense GEMM, the "
        f"int8 kernel gains {_over_dense(_INT8):.2f}, and the float16 one "
        f"{_over_dense(_FLOAT16):.2f}."
    )


def _summary_rows(case: Case) -> Iterator[list[str]]:
    # The sparse Cube does not use UB, so it has no layout.
    prefetch = sparse_run(case, **({} if case == _INT8 else _PREFETCH))
    reports = sparse_run(case, **_PLAIN), prefetch, sparse_run(case), dense_run(case)
    yield [case.dtype, _shape(case), *(f"{report.time_us:.1f}" for report in reports)]


def _step_rows(case: Case) -> Iterator[list[str]]:
    steps = _SPARSE_CUBE_STEPS if case == _INT8 else _STEPS
    reports = {step: sparse_run(case, **switches) for step, switches in steps.items()}
    for step, report in (reports | {"Dense GEMM": dense_run(case)}).items():
        gain = reports["Plain port"].time_us / report.time_us
        yield [
            *(case.dtype, step, f"{report.time_us:.1f}", f"{gain:.2f}"),
            *(f"{report.bank_conflicts:,}", f"{report.bank_conflict_us:.1f}"),
            *(f"{report.pipes[p].share:.0%}" if p in report.pipes else "" for p in _PIPES),
        ]


def _shape_rows(case: Case) -> Iterator[list[str]]:
    reports = sparse_run(case, **_PLAIN), sparse_run(case), dense_run(case)
    yield [
        *(case.part, case.dtype, _shape(case), *(f"{report.time_us:.1f}" for report in reports)),
        *(f"{_gain(case, _PLAIN):.2f}", f"{_over_dense(case):.2f}"),
    ]


SECTIONS: list[Table[Case] | Paragraph] = [
    Paragraph(_PAGE, "finding", _finding),
    Table(
        _PAGE,
        "summary",
        ("Type", "M × N × K", "Plain port (µs)", "With prefetch", "And padded", "Dense GEMM"),
        "<<>>>>",
        _summary_rows,
        (_INT8, _FLOAT16, _DECODING, _SMALL),
        quick=[_SMALL],
    ),
    Table(
        _APPENDIX,
        "steps",
        (
            *("Type", "Step", "Time (µs)", "Gain", "Conflicts", "Lost to them (µs)"),
            *(pipe.partition(".")[2] for pipe in _PIPES),
        ),
        "<<>>>>>>>>",
        _step_rows,
        (_FLOAT16, _FLOAT32, _INT8),
    ),
    Table(
        _APPENDIX,
        "shapes",
        (
            *("Part", "Type", "M × N × K", "Plain (µs)", "All on (µs)", "Dense (µs)"),
            *("Over plain", "Over dense"),
        ),
        "<<<>>>>>",
        _shape_rows,
        (_INT8, *_OTHERS),
        quick=[_SMALL],
    ),
]


def targets() -> Iterator[tuple[str, float, float]]:
    """Each target's name, the gain that was reached and the least that is wanted."""
    for case, least in _GAINS_OVER_PLAIN.items():
        yield f"{case.dtype} over the plain port", _gain(case, _PLAIN), least
    yield "int8 over dense", _over_dense(_INT8), _GAIN_OVER_DENSE


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--write", action="store_true", help="put the tables into the docs")
    publish(SECTIONS, parser.parse_args().write)
    results = list(targets())
    for name, gain, least in results:
        print(f"{name}: {gain:.2f} times, {'missed' if gain < least else 'met'} (target {least})")
    return int(any(gain < least for _, gain, least in results))


if __name__ == "__main__":
    sys.exit(main())
