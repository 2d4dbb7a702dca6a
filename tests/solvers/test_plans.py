import numpy as np
import pytest

import ascendkit
from ascendkit import asc, blocks
from ascendkit.blocks.matmul import choose_tiling
from ascendkit.blocks.panel_group import HEADER
from ascendkit.tiling import cube_core, plan_getrf, plan_trsm
from ascendkit.tiling.solvers import MESSAGE_GRID
from examples.trsm.trsm import trsm
from tests.support import BOTH_ARCHITECTURES, launch

SIZES = [1, 15, 64, 65, 128, 129, 1000, 1281, 4096, 5121, 30_000]


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_the_scalar_unit_tiles_trsm_as_the_host_does(part):
    plans = [plan_trsm(order, count, part) for order in SIZES for count in SIZES]
    computed = []

    @asc.jit
    def tile_all():
        for plan in plans:
            tiling = blocks.choose_trsm_tiling(plan.order, plan.count, plan.cores, cube_core(part))
            computed.append(tuple(map(int, tiling)))

    launch(tile_all, part=part)
    for plan, tiling in zip(plans, computed, strict=True):
        update = plan.update
        assert tiling == (plan.strip, update.tile_n, update.tile_k, update.chunk_k)
        assert (plan.cores - 1) * plan.strip < plan.count <= plan.cores * plan.strip


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("shape", [(200, 130), (4096, 4096), (3000, 700), (130, 9000)], ids=str)
def test_the_scalar_unit_tiles_every_getrf_update_as_the_host_does(part, shape):
    plan = plan_getrf(*shape, part)
    updates = [update for step in plan.steps for update in (step.near, step.far) if update]
    computed = []

    @asc.jit
    def tile_all():
        for update in updates:
            sizes = update.m, update.n, update.k
            tiling = choose_tiling(*sizes, 4, plan.cores, cube_core(part))
            computed.append(tuple(map(int, tiling)))

    launch(tile_all, part=part)
    assert computed == [(u.tile_m, u.tile_n, u.tile_k, u.chunk_k, u.panel_m) for u in updates]


def test_trsm_moves_the_bytes_of_the_hosts_plan():
    order, count = 192, 100
    with ascendkit.Device(timing_only=True) as device:
        trsm(np.eye(order, dtype=np.float32), np.ones((order, count), np.float32))
    plan = plan_trsm(order, count)
    loads = (64 + 128) * (plan.cores * plan.update.tile_m + count) * 4
    assert device.launches[0].bytes_moved["GM->L1"] == loads


@pytest.mark.parametrize("m", [1, 120, 121, 4608, 4609])
def test_the_workspace_holds_every_message(m):
    spacing = -(-(HEADER + m) // MESSAGE_GRID) * MESSAGE_GRID
    assert plan_getrf(m, 100).message_elements >= min(m, 64) * spacing


@pytest.mark.parametrize(
    ("planner", "shape", "words"),
    [
        (plan_trsm, (0, 1), "order must be at least 1"),
        (plan_getrf, (1, -2), "n must be at least 1"),
        (plan_trsm, (50_000, 1), "int32"),
        (plan_getrf, (50_000, 50_000), "int32"),
        (plan_getrf, (30_000_000, 64), "workspace"),
    ],
)
def test_impossible_shapes_are_refused(planner, shape, words):
    with pytest.raises(ValueError, match=words):
        planner(*shape)
