"""The outer blocks do every product once, in time, and shrink the traffic as memory grows."""

from collections import Counter
from itertools import pairwise

import pytest

from ascendkit import asc
from ascendkit.blocks.triangular import choose_outer_tile
from ascendkit.hardware.parts import find_part
from ascendkit.tiling import SOLVER_BLOCK, cube_core, plan_getrf, plan_trsm
from ascendkit.tiling.solvers import UNBOUNDED
from benchmarks.solvers.traffic import leading_ratio
from examples.getrf.getrf import lag_of
from examples.trsm.trsm import AHEAD, FAR, NEAR, share_of
from tests.support import BOTH_ARCHITECTURES, launch


def on_the_scalar_unit(function, calls):
    results = []

    @asc.jit
    def call_all():
        for arguments in calls:
            results.append(function(*arguments))

    launch(call_all)
    return dict(zip(calls, results, strict=True))


@pytest.mark.parametrize("group", [2, 4])
@pytest.mark.parametrize("steps", [16, 17, 33, 34, 35, 36])
def test_trsm_multiplies_each_block_once_and_after_it_is_solved(steps, group):
    calls = [(s, phase, steps, group) for s in range(1, steps) for phase in (AHEAD, FAR, NEAR)]
    done = Counter()
    for (step, phase, *_), share in on_the_scalar_unit(share_of, calls).items():
        top, bottom, left, right = map(int, share)
        for row in range(top, min(bottom, steps)):
            for column in range(left, right):
                assert column < (step if phase == NEAR else step - 1)
                assert row >= step
                done[row, column] += 1
    assert done == {(row, column): 1 for row in range(steps) for column in range(row)}


@pytest.mark.parametrize("diagonal", [1024, 1089, 1500])
def test_a_getrf_group_lags_by_one_more_panel_until_it_is_brought_up_to_date(diagonal):
    outer, offsets = 256, range(0, diagonal, SOLVER_BLOCK)
    for column in range(0, 5 * outer, outer):
        calls = [(column, offset, diagonal, outer) for offset in offsets]
        lags = [int(lag) for lag in on_the_scalar_unit(lag_of, calls).values()]
        assert lags[0] == lags[-1] == 0
        assert max(lags) < outer
        assert all(b in (0, a + SOLVER_BLOCK) for a, b in pairwise(lags))
    assert any(lags) == (diagonal > 1088)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_the_scalar_unit_sizes_the_outer_blocks_as_the_host_does(part):
    solve = plan_trsm(4096, 4096, part)
    calls = [(width, cube_core(part)) for width in (solve.update.tile_n, UNBOUNDED)]
    (rows, _), (_, depth) = on_the_scalar_unit(choose_outer_tile, calls).values()
    assert (int(rows), int(depth)) == (solve.outer_block, plan_getrf(4096, 4096, part).outer_block)


@pytest.mark.parametrize("operator", ["TRSM", "GETRF"])
def test_the_leading_term_does_not_grow_with_memory(operator):
    smaller, larger = find_part("910B3"), find_part("950PR")
    assert leading_ratio(operator, larger, True) <= leading_ratio(operator, smaller, True)
    assert leading_ratio(operator, smaller, True) < leading_ratio(operator, smaller, False)
