"""The modelled figures of the RMS normalisation page. `python -m benchmarks.practice rms_norm`."""

from collections.abc import Iterator

import numpy as np

import ascendkit
from benchmarks.pages import PRACTICE, Table
from examples.add.add import add
from examples.rms_norm.rms_norm import rms_norm


def _fusion(shape: tuple[int, int]) -> Iterator[tuple[str, ...]]:
    x, residual = np.ones((2, *shape), np.float16)
    gamma = np.ones(shape[1], np.float16)
    with ascendkit.Device("910B3", check="off", timing_only=True) as device:
        rms_norm(add(x, residual), gamma)
        rms_norm(x, gamma, residual=residual)
    adding, normalising, fused = device.launches
    apart = adding.time_us + normalising.time_us
    yield (
        f"{shape[0]:,} × {shape[1]:,}",
        f"{apart:.1f}",
        f"{fused.time_us:.1f}",
        f"{apart / fused.time_us:.2f}×",
        f"{fused.roofline.share:.0%} ({fused.roofline.limit})",
    )


_QUICK = (320, 1000)
SECTIONS = [
    Table(
        PRACTICE / "rms_norm.md",
        "fusion",
        ("Rows × width", "Add, then normalise (µs)", "Fused (µs)", "Gain", "Share of the roofline"),
        "<>>>>",
        _fusion,
        [_QUICK, (65536, 128), (2048, 4096), (1024, 8192), (400, 20000)],
        quick=[_QUICK],
    )
]
