"""The figures of the pages that tune Add and the two samples on the Matmul API."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

import ascendkit
from benchmarks.pages import PRACTICE, Table
from examples.add.add import add
from examples.matmul_ibshare.cpp import matmul_ibshare_cpp
from examples.matmul_ibshare.matmul_ibshare import matmul_ibshare
from examples.matmul_leakyrelu.matmul_leakyrelu import matmul_leakyrelu

Rows = Iterator[tuple[object, ...]]


def _device() -> ascendkit.Device:
    return ascendkit.Device("910B3", check="off", timing_only=True)


def _add(length: int, **settings: int) -> ascendkit.LaunchReport:
    x, y = np.ones((2, length), np.float32)
    with _device() as device:
        add(x, y, **settings)
    return device.launches[0]


def _cores(cores: int) -> Rows:
    launch = _add(40 << 16, cores=cores)
    yield cores, f"{launch.time_us:.1f}", f"{launch.roofline.share:.0%}"


def _buffers(cores: int) -> Rows:
    one, two = (_add(cores << 17, cores=cores, buffers=n, tile_length=4096) for n in (1, 2))
    yield cores, f"{one.time_us:.1f}", f"{two.time_us:.1f}", f"{one.time_us / two.time_us:.2f}×"


def _padding(tile_length: int) -> Rows:
    launch = _add(1 << 18, cores=1, tile_length=tile_length)
    yield f"{tile_length:,}", f"{launch.pipes['AIV.V'].busy_us:.1f}", f"{launch.time_us:.1f}"


_STEPS: dict[str, dict[str, Any]] = {
    "Plain": {"tile": (128, 128), "mdl": False, "run_ahead": False},
    "Larger tile": {"mdl": False, "run_ahead": False},
    "MDL template": {"run_ahead": False},
    "Run ahead": {},
}


@cache
def _fused(step: str) -> ascendkit.LaunchReport:
    a, b = np.ones((2048, 1024), np.float16), np.ones((1024, 2048), np.float16)
    with _device() as device:
        matmul_leakyrelu(a, b, np.ones(2048, np.float32), **_STEPS[step])
    return device.launches[0]


def _step(step: str) -> Rows:
    launch = _fused(step)
    yield (
        step,
        f"{launch.time_us:.1f}",
        f"{_fused('Plain').time_us / launch.time_us:.2f}×",
        launch.bytes_moved["GM->L1"] >> 20,
        launch.messages,
        f"{launch.pipes['AIC.M'].share:.0%}",
    )


def _sharing(language: str) -> Rows:
    operator = matmul_ibshare if language == "Python" else matmul_ibshare_cpp.matmul_ibshare
    a, b = np.ones((128, 384), np.float16), np.ones((384, 256), np.float16)
    with _device() as device:
        for share in (False, True):
            operator(a, b, share=share)
    split, shared = (launch.time_us for launch in device.launches)
    yield language, f"{split:.1f}", f"{shared:.1f}", f"{split / shared:.2f}×"


SECTIONS = [
    Table(
        PRACTICE / "add_tiling.md",
        "cores",
        ("Vector cores", "Modelled time (µs)", "Share of the roofline"),
        ">>>",
        _cores,
        (1, 4, 10, 20, 40),
        quick=(1, 40),
    ),
    Table(
        PRACTICE / "double_buffering.md",
        "buffers",
        ("Vector cores", "One buffer (µs)", "Two buffers (µs)", "Gain"),
        ">>>>",
        _buffers,
        (1, 10, 40),
        quick=(1,),
    ),
    Table(
        PRACTICE / "bank_conflicts.md",
        "padding",
        ("Elements in a tile", "V pipe busy (µs)", "Whole launch (µs)"),
        ">>>",
        _padding,
        (4096, 4128),
        quick=(4096, 4128),
    ),
    Table(
        PRACTICE / "fused_matmul.md",
        "steps",
        ("Step", "Modelled time (µs)", "Gain", "MiB into L1", "Messages", "Cube busy"),
        "<>>>>>",
        _step,
        tuple(_STEPS),
        quick=("Run ahead",),
    ),
    Table(
        PRACTICE / "ibshare.md",
        "sharing",
        ("Kernel", "K split in two (µs)", "A and B shared (µs)", "Gain"),
        "<>>>",
        _sharing,
        ("C++", "Python"),
        quick=("C++", "Python"),
    ),
]
