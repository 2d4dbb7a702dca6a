"""A chip with round constants, so that expected times can be worked out on paper."""

from dataclasses import fields, replace
from unittest.mock import patch

import numpy as np

import ascendkit
from ascendkit import asc
from ascendkit.hardware.constants import Constant
from ascendkit.hardware.parts import find_part
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.speeds import speeds_of
from tests.support import gm

KERNEL_TYPE = asc.runtime.config.KernelType
KIB = 1024

ROUND = {
    "read_rate": 128,
    "write_rate": 64,
    "misaligned_l1_rate": 16,
    "request_bytes": 512,
    "cube_requests": 1e12,
    "vector_requests": 1e12,
    "l2_usable_share": 1,
    "l2_efficiency": 1,
    "hbm_efficiency": 1,
    "hbm_write_cost": 1,
    "float32_depth": 4,
}
"""Every other constant is 0 unless a test sets it."""


def timed(body, *, cores=1, kind="AIV_ONLY", part="910B1", hbm=1e9, l2=1e9, l2_bytes=None, **given):
    """The timing of `body(x)`, where x is 4 MiB of float16. Bandwidths are bytes per cycle."""
    real = find_part(part)
    chip = replace(
        real, clock_mhz=1000, hbm_gb_per_s=hbm, l2_gb_per_s=l2, l2_bytes=l2_bytes or real.l2_bytes
    )
    speeds = speeds_of(real)
    zeros = {field.name: 0 for field in fields(speeds) if field.type is Constant}
    speeds = replace(speeds, **(zeros | {"routines": dict.fromkeys(Routine, 0)} | ROUND | given))

    @asc.jit(kernel_type=KERNEL_TYPE[kind])
    def kernel(x: asc.GlobalAddress):
        body(gm(x))

    device = ascendkit.Device(chip, check="off", timing_only=True, profile=True)
    with patch("ascendkit.timing.model.speeds_of", lambda _: speeds), device:
        kernel[cores](np.empty(2 << 20, np.float16))
    return device.launches[0]._recording.timing


def cycles(body, **settings):
    return round(timed(body, **settings).cycles, 2)


def local(position, address=0, dtype=asc.half):
    return asc.LocalTensor(dtype, asc.TPosition[position], address, 32 * KIB // dtype.sizeof())


def load(x, nbytes, at=0):
    asc.data_copy(local("VECIN"), x[at // 2 :], nbytes // 2)


def store(x, nbytes, at=0):
    asc.data_copy(x[at // 2 :], local("VECIN"), nbytes // 2)


def fill(repeats, address=0):
    """Occupy the Vector unit for `repeats` cycles."""
    asc.duplicate(local("VECIN", address), 0.0, count=128 * repeats)


def hand_over(event):
    asc.set_flag(asc.HardEvent[event])
    asc.wait_flag(asc.HardEvent[event])


def mmad(m, n, k, dtype=asc.half, **options):
    result = local("CO1", dtype=asc.int32 if dtype is asc.int8 else asc.float32)
    a, b = local("A2", dtype=dtype), local("B2", dtype=dtype)
    asc.mmad(result, a, b, asc.MmadParams(m, n, k, **options))


def core():
    return int(asc.get_block_idx())
