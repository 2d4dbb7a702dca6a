import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendkit.tiling import Scenario, plan_elementwise

USABLE_UB = {"910B3": 192 * 1024 - 8 * 1024 - 256, "950PR": 248 * 1024}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    length=st.integers(0, 2000) | st.integers(0, 20_000_000),
    dtype=st.sampled_from([np.int8, np.float16, np.float32]),
    part=st.sampled_from(sorted(USABLE_UB)),
    buffers=st.integers(1, 2),
    cores=st.none() | st.integers(1, 40),
)
def test_plans_cover_balance_and_fit(length, dtype, part, buffers, cores):
    plan = plan_elementwise(length, dtype, part, buffers=buffers, cores=cores)
    itemsize = np.dtype(dtype).itemsize
    covered, units = 0, [0] * plan.cores
    for tile in plan.tiles():
        assert tile.start == covered
        assert tile.start * itemsize % 32 == 0
        assert 0 < tile.length <= plan.tile_length
        covered += tile.length
        units[tile.core] += -(-tile.length * itemsize // 32)
    assert covered == length
    assert max(units) - min(units) <= 1
    used = 3 * buffers * plan.tile_length * itemsize
    assert used == plan.ub_bytes <= USABLE_UB[part]
    fills_ub = used + 3 * buffers * 32 > USABLE_UB[part]
    assert fills_ub or plan.tile_length * itemsize >= 32 * max(units)


@pytest.mark.parametrize(
    ("units", "tile_units", "scenario"),
    [
        (32, 4, Scenario.EVEN),
        (36, 4, Scenario.TAIL_BLOCK),
        (34, 1, Scenario.TAIL_CORE),
        (38, 4, Scenario.TAIL_CORE_AND_BLOCK),
    ],
)
def test_scenarios(units, tile_units, scenario):
    plan = plan_elementwise(8 * units, np.float32, cores=4, tile_length=8 * tile_units)
    assert plan.scenario is scenario
    assert str(plan).startswith(f"Scenario: {scenario.value}\n")


def test_default_tiles_reach_the_tail_core_scenario():
    plan = plan_elementwise(8 * 402, np.float32)
    assert plan.scenario is Scenario.TAIL_CORE
    assert len(list(plan.tiles())) == 40


def test_a_plan_says_why():
    assert str(plan_elementwise(301, np.float32, cores=4, tile_length=32)).splitlines()[1:5] == [
        "  301 elements are 38 units of 32 bytes, the last short by 3 elements",
        "  across 4 cores they leave 2 over",
        "  2 cores with 10 units: 2 tiles of 4 and a tail block of 2",
        "  2 cores with 9 units: 2 tiles of 4 and a tail block of 1",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tile_length": 8192}, "need 196608 bytes of UB, and 188160 are available"),
        ({"tile_length": 12}, "multiple of 8"),
        ({"cores": 41}, "has 40 Vector cores"),
        ({"buffers": 0}, "buffers must be at least 1"),
        ({"part": "910Z"}, "unknown part '910Z'"),
    ],
)
def test_impossible_plans_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        plan_elementwise(1000, np.float32, **options)
