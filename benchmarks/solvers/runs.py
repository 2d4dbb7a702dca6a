"""Runs one square problem under each schedule, and as a loop of launches."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import ascendkit
from ascendkit import LaunchReport
from ascendkit.tiling import (
    ScheduleBounds,
    cube_core,
    getrf_graph,
    plan_getrf,
    plan_trsm,
    schedule_bounds,
    trsm_graph,
)
from benchmarks.solvers import host_loop
from examples.getrf.getrf import getrf, getrf_kernel, workspaces
from examples.trsm.trsm import trsm


class Runs(NamedTuple):
    bounds: ScheduleBounds
    overlap: LaunchReport
    look_ahead: LaunchReport
    """Overlap of Cube and Vector alone, without GETRF's pipeline inside the panel."""
    serial: LaunchReport
    host_loop: list[LaunchReport]


def random_matrix(n: int) -> np.ndarray:
    return np.random.default_rng(n).standard_normal((n, n), np.float32)


def run_trsm(n: int, part: str) -> Runs:
    a, b = np.eye(n, dtype=np.float32), random_matrix(n)
    (overlap,), (serial,), loop = _launches(
        part,
        lambda: trsm(a, b),
        lambda: trsm(a, b, schedule="serial"),
        lambda: host_loop.trsm(a, b),
        timing_only=True,
    )
    return Runs(schedule_bounds(trsm_graph(plan_trsm(n, n, part))), overlap, overlap, serial, loop)


def run_getrf(n: int, part: str) -> Runs:
    """The pivots steer the kernel, so these runs compute values."""
    a, plan = random_matrix(n), plan_getrf(n, n, part)

    def look_ahead() -> None:
        arrays = a.copy(), np.empty(n, np.int32), np.zeros(1, np.int32), *workspaces(plan)
        getrf_kernel[plan.cores](*arrays, n, n, True, False, cube_core(part))

    (overlap,), (ahead,), (serial,), loop = _launches(
        part,
        lambda: getrf(a),
        look_ahead,
        lambda: getrf(a, schedule="serial"),
        lambda: host_loop.getrf(a),
        timing_only=False,
    )
    return Runs(schedule_bounds(getrf_graph(plan)), overlap, ahead, serial, loop)


def _launches(
    part: str, *calls: Callable[[], object], timing_only: bool
) -> list[list[LaunchReport]]:
    launches = []
    for call in calls:
        with ascendkit.Device(part, check="off", timing_only=timing_only) as device:
            call()
        launches.append(device.launches)
    return launches
