import itertools
import math

import numpy as np
import pytest

from ascendkit import asc, blocks
from ascendkit.blocks.matmul import choose_tiling
from ascendkit.hardware.parts import find_part
from ascendkit.tiling import cube_core, plan_matmul
from ascendkit.tiling.matmul import scalar_plan
from tests.cube.bench import matrix, on_cube
from tests.support import BOTH_ARCHITECTURES, gm

DTYPES = ["int8", "float16", "float32"]


def random_products(count, largest):
    random = np.random.default_rng(largest)
    for _ in range(count):
        m, n, k = (int(largest ** random.random()) for _ in range(3))
        yield m, n, k, str(random.choice(DTYPES)), int(random.integers(1, 21))


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_tiles_cover_c_exactly_once(part):
    random = np.random.default_rng(0)
    for m, n, k, dtype, cores in random_products(150, 2500):
        tile_m = scalar_plan(m, n, k, dtype, find_part(part), cores).tile_m
        panel_m = tile_m * int(random.integers(1, 5))
        plan = plan_matmul(m, n, k, dtype, part, cores=cores, panel_m=panel_m)
        covered, work = np.zeros((m, n), np.int8), np.zeros(plan.cores, int)
        for core, top, left, rows, columns in plan.tiles():
            assert 0 < rows <= m - top
            assert 0 < columns <= n - left
            covered[top : top + rows, left : left + columns] += 1
            work[core] += 1
        assert (covered == 1).all()
        assert 1 <= work.min() >= work.max() - 1


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_the_scalar_unit_chooses_what_the_host_does(part):
    plans = [
        scalar_plan(m, n, k, dtype, find_part(part), cores)
        for m, n, k, dtype, cores in [*random_products(300, 46_000), (1, 1, 2**31 - 1, "f", 1)]
    ]
    cube, chosen = cube_core(part), []

    def body():
        for p in plans:
            sizes = choose_tiling(p.m, p.n, p.k, p.dtype.itemsize, p.cores, cube)
            chosen.append(tuple(map(int, sizes)))

    on_cube(body, part=part)
    assert chosen == [(p.tile_m, p.tile_n, p.tile_k, p.chunk_k, p.panel_m) for p in plans]


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_no_default_plan_beats_the_lower_bound_or_overflows(part):
    for m, n, k, dtype, cores in random_products(400, 46_000):
        plan = plan_matmul(m, n, k, dtype, part, cores=cores, bias=True)
        assert all(level.bytes >= level.lower_bound for level in plan.traffic.values())


@pytest.mark.parametrize(("part", "accumulators"), [("910B3", 32768), ("950PR", 65536)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_traffic_at_4096_is_within_a_quarter_of_the_bound(part, accumulators, dtype):
    plan = plan_matmul(4096, 4096, 4096, dtype, part)
    elements = plan.bytes_moved["GM->L1"] / plan.dtype.itemsize
    assert elements <= 1.25 * 2 * 4096**3 / math.sqrt(accumulators)


def test_the_plan_of_the_vendors_largest_case():
    plan = plan_matmul(8192, 8192, 8192, "float16", "910B1")
    assert (plan.tile_m, plan.tile_n, plan.tile_k, plan.chunk_k) == (128, 256, 64, 256)
    assert (plan.cores, plan.panel_m) == (24, 4096)
    assert plan.traffic["HBM<->L2"].bytes == 8192 * 8192 * (2 + 2 * 2 + 4)


def test_a_thin_product_splits_k_only_where_that_fills_idle_cores():
    narrow, wide = (plan_matmul(1, n, 16384, "float16") for n in (256, 20 * 256))
    assert narrow.split_k > 1
    assert narrow.cores > narrow.tile_count
    assert (wide.split_k, wide.cores) == (1, 20)
    assert plan_matmul(1, 256, 16384, "float16", tile_n=256).split_k == 1


def test_the_parts_of_k_start_on_lines_and_none_is_empty():
    for k, asked in itertools.product((1, 255, 257, 1000, 4096, 5000), range(1, 24)):
        plan = plan_matmul(300, 300, k, "float16", split_k=asked)
        assert plan.split_k <= asked
        assert (plan.split_k - 1) * plan.split_depth < k <= plan.split_k * plan.split_depth
        assert plan.split_k == 1 or plan.split_depth % 256 == 0


def test_small_products_are_spread_over_the_cores():
    assert plan_matmul(512, 512, 512, "float16").cores == 16


@pytest.mark.parametrize(
    ("sizes", "words"),
    [
        ({"tile_m": 256, "tile_n": 256}, "262144 bytes of L0C, and 131072 are available"),
        ({"tile_k": 128}, "131072 bytes of L0B, and 65536 are available"),
        ({"tile_m": 256, "tile_n": 16, "tile_k": 128}, "131072 bytes of L0A, and 65536"),
        ({"chunk_k": 512}, "786432 bytes of L1, and 523008 are available"),
        ({"tile_m": 16, "tile_n": 512, "bias": True}, "2048 bytes of the bias table, and 1024"),
        ({"tile_m": 100}, "tile_m must be a positive multiple of 16"),
        ({"tile_k": 32, "chunk_k": 48}, "chunk_k must be a positive multiple of 32"),
        ({"chunk_k": 0}, "chunk_k must be a positive multiple"),
        ({"panel_m": 200}, "panel_m must be a positive multiple of 128"),
        ({"split_k": 0}, "split_k must be at least 1"),
        ({"cores": 21}, "has 20 Cube cores"),
    ],
)
def test_a_plan_that_cannot_run_is_refused(sizes, words):
    with pytest.raises(ValueError, match=words):
        plan_matmul(4096, 4096, 4096, "float16", **sizes)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((0, 1, 1, "float16"), ValueError, "m must be at least 1"),
        ((1, 1.5, 1, "float16"), TypeError, "n must be an integer"),
        ((1, 1, 1, "float64"), TypeError, "not float64"),
        ((1 << 16, 1 << 16, 1, "int8"), ValueError, "too large to index"),
    ],
)
def test_a_product_that_the_cube_cannot_do_is_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        plan_matmul(*arguments)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_a_share_adds_into_a_block_of_a_larger_matrix(part):
    x = matrix(300, 300, "float32")
    expected, cube = x.copy(), cube_core(part)
    expected[41:, 41:] += x[41:, :41] @ x[:41, 41:]

    def body(x):
        whole = gm(x)
        c, a, b = whole[41 * 300 + 41 :], whole[41 * 300 :], whole[41:]
        where = asc.get_block_idx(), asc.get_block_num(), cube
        asc.set_atomic_add(asc.float32)
        turn = blocks.open_cube()
        blocks.multiply_share(turn, c, 300, a, 300, False, b, 300, False, 259, 259, 41, *where)
        blocks.close_cube()
        asc.set_atomic_none()

    assert on_cube(body, x, cores=2, part=part).findings == []
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_a_tile_accumulates_over_several_calls(part):
    a, b, c = matrix(20, 50, "float32"), matrix(50, 9, "float32"), np.zeros((20, 9), np.float32)
    cube = cube_core(part)

    def body(a, b, c):
        turn = blocks.open_cube()
        for first, k, start in ((0, 13, blocks.FROM_ZERO), (13, 37, blocks.FROM_TILE)):
            operands = gm(a)[first:], 50, False, gm(b)[first * 9 :], 9, False
            turn = blocks.multiply_tile(turn, *operands, 20, 9, k, 16, 32, start, cube)
        blocks.store_tile(turn, gm(c), 9, 20, 9, cube)
        blocks.close_cube()

    assert on_cube(body, a, b, c, part=part).findings == []
    np.testing.assert_array_equal(c, a @ b)
