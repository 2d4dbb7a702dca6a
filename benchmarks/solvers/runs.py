"""Runs a square problem under one schedule, or as a loop of launches."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

import ascendkit
from ascendkit import LaunchReport
from ascendkit.tiling import (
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

Schedule = Literal["overlap", "look-ahead", "serial", "host loop"]
"""Look-ahead is the overlap of Cube and Vector alone, without the pipeline in GETRF's panel."""


class Problem(NamedTuple):
    operator: Literal["TRSM", "GETRF"]
    part: str
    n: int

    def time_us(self, schedule: Schedule = "overlap") -> float:
        return sum(report.time_us for report in launches(self, schedule))

    def gain(self, schedule: Schedule = "overlap") -> float:
        """Over the serial schedule."""
        return self.time_us("serial") / self.time_us(schedule)

    def lower_bound_us(self) -> float:
        """That of the task graph."""
        if self.operator == "TRSM":
            return schedule_bounds(trsm_graph(plan_trsm(self.n, self.n, self.part))).lower_bound
        return schedule_bounds(getrf_graph(plan_getrf(self.n, self.n, self.part))).lower_bound


def random_matrix(n: int) -> np.ndarray:
    return np.random.default_rng(n).standard_normal((n, n), np.float32)


@cache
def launches(problem: Problem, schedule: Schedule) -> list[LaunchReport]:
    is_trsm = problem.operator == "TRSM"
    if is_trsm and schedule == "look-ahead":
        return launches(problem, "overlap")
    # The pivots steer GETRF, so its runs compute values.
    with ascendkit.Device(problem.part, check="off", timing_only=is_trsm) as device:
        (_run_trsm if is_trsm else _run_getrf)(random_matrix(problem.n), schedule)
    return device.launches


def _run_trsm(b: np.ndarray, schedule: Schedule) -> None:
    a = np.eye(len(b), dtype=np.float32)
    if schedule == "host loop":
        host_loop.trsm(a, b)
    else:
        trsm(a, b, schedule=schedule)


def _run_getrf(a: np.ndarray, schedule: Schedule) -> None:
    if schedule == "host loop":
        host_loop.getrf(a)
    elif schedule == "look-ahead":
        n = len(a)
        plan = plan_getrf(n, n, ascendkit.current_device().part)
        arrays = a, np.empty(n, np.int32), np.zeros(1, np.int32), *workspaces(plan)
        getrf_kernel[plan.cores](*arrays, n, n, True, False, cube_core(plan.part))
    else:
        getrf(a, schedule=schedule)
