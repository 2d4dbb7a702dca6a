"""The modelled figures of the attention page. `python -m benchmarks.practice attention`."""

from collections.abc import Iterator
from functools import cache

import numpy as np

import ascendkit
from benchmarks.pages import PRACTICE, Table
from examples.attention.attention import attention

_PAGE = PRACTICE / "attention.md"
Case = tuple[str, int, int, int, bool]
"""The part, heads, length, depth, and whether it is causal."""


@cache
def _launch(case: Case, look_ahead: int) -> ascendkit.LaunchReport:
    part, heads, length, depth, causal = case
    q, k, v = np.ones((3, heads, length, depth), np.float16)
    with ascendkit.Device(part, check="off", timing_only=True) as device:
        attention(q, k, v, causal=causal, look_ahead=look_ahead)
    return device.launches[0]


def _gain(case: Case) -> Iterator[tuple[str, ...]]:
    part, heads, length, depth, causal = case
    before, after = _launch(case, 0), _launch(case, 2)
    roofline = after.roofline
    yield (
        part,
        f"{heads} × {length} × {depth}{', causal' * causal}",
        f"{before.time_us:.1f}",
        f"{after.time_us:.1f}",
        f"{before.time_us / after.time_us:.2f}×",
        f"{roofline.share:.0%} ({roofline.limit})",
        f"{roofline.floors_us['Cube'] / after.time_us:.0%}",
    )


_QUICK: Case = ("910B3", 5, 512, 64, False)
SECTIONS = [
    Table(
        _PAGE,
        "overlap",
        (
            "Part",
            "Heads × length × depth",
            "In turn (µs)",
            "Overlapped (µs)",
            "Gain",
            "Share of the roofline",
            "Share of the Cube's peak",
        ),
        "<<>>>>>",
        _gain,
        [
            _QUICK,
            ("910B3", 5, 2048, 128, False),
            ("910B3", 10, 2048, 128, True),
            ("950PR", 8, 2048, 128, False),
        ],
        quick=[_QUICK],
    )
]
