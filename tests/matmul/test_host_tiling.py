import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from tests.matmul.harness import integers, multiply, product
from tests.support import BOTH_ARCHITECTURES

host = asc.lib.host
GM, ND = host.TPosition.GM, host.CubeFormat.ND
TYPES = {
    np.float16: host.DataType.DT_FLOAT16,
    np.float32: host.DataType.DT_FLOAT,
    np.int8: host.DataType.DT_INT8,
}


def tiler_for(m, n, k, dtype=np.float16, part="910B3", trans_a=False):
    tiler = host.MultiCoreMatmulTiling(host.PlatformAscendCManager.get_instance(part))
    tiler.set_a_type(GM, ND, TYPES[dtype], trans_a)
    tiler.set_b_type(GM, ND, TYPES[dtype])
    tiler.set_shape(m, n, k)
    tiler.set_dim(20)
    return tiler


def tiling_from(tiler):
    tiling = asc.adv.TCubeTiling()
    assert tiler.get_tiling(tiling) == 0
    return tiling


def sizes(tiling, prefix):
    return tuple(getattr(tiling, prefix + axis) for axis in "mnk")


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_random_tilings_cover_the_product_and_are_accepted_by_the_device(part):
    random = np.random.default_rng(0)
    for case in range(45):
        shape = [int(size) for size in np.exp(random.uniform(0, 9.5, 3))]
        dtype, cores, trans_a = list(TYPES)[case % 3], int(random.integers(1, 41)), case % 2 == 0
        tiler = tiler_for(*shape, dtype, part, trans_a)
        tiler.set_dim(cores)
        tiler.enable_bias(case % 5 < 2)
        tiling = tiling_from(tiler)
        grid = np.ceil(np.divide(shape, sizes(tiling, "single_core_")))
        assert grid[2] == 1
        assert grid.prod() == tiling.used_core_num <= cores
        assert tiler.get_core_num() == (grid.prod(), *grid[:2])

        def body(kernel, trans_a=trans_a):
            kernel.register(asc.adv.get_mdl_config(), a={"is_trans": trans_a})

        a, c = np.zeros(1, dtype), np.zeros(1, np.int32 if dtype is np.int8 else np.float32)
        assert multiply(body, a, a, c, tiling, mode="cube", part=part).findings == [], tiling


def test_a_deep_product_is_split_along_k_only_when_allowed():
    tiler = tiler_for(16, 16, 1000)
    tiler.set_dim(4)
    assert tiling_from(tiler).used_core_num == 1
    tiler.enable_multi_core_split_k(True)
    tiling = tiling_from(tiler)
    a, b, c = integers((16, 1000)), integers((1000, 16)), np.zeros((16, 16), np.float32)

    def body(kernel):
        matmul, first = kernel.register(), kernel.block * tiling.single_core_k
        matmul.set_tensor_a(kernel.a[first:])
        matmul.set_tensor_b(kernel.b[first * 16 :])
        matmul.set_tail(tail_k=min(tiling.single_core_k, 1000 - first))
        matmul.iterate_all(kernel.c, en_atomic=1)

    assert tiling.used_core_num == 4
    assert not multiply(body, a, b, c, tiling, mode="two", cores=2).findings
    np.testing.assert_array_equal(c, product(a, b))


def test_a_large_product_gets_the_tile_that_fills_l0c():
    assert sizes(tiling_from(tiler_for(8192, 8192, 8192)), "base_") == (128, 256, 64)
    assert sizes(tiling_from(tiler_for(8192, 8192, 8192, part="950PR")), "base_") == (256, 256, 64)


@pytest.mark.parametrize(
    ("shape", "cores", "share"),
    [((32, 128, 128), 20, (32, 128, 128)), ((64, 256, 384), 2, (32, 256, 384))],
    ids=["a tiny product stays whole", "long rows stay long"],
)
def test_the_splits_that_kernels_rely_on(shape, cores, share):
    tiler = tiler_for(*shape)
    tiler.set_dim(cores)
    assert sizes(tiling_from(tiler), "single_core_") == share


def test_k_is_cut_into_equal_parts():
    tiler = tiler_for(16, 16, 1024)
    tiler.set_dim(24)
    tiler.enable_multi_core_split_k(True)
    assert tiling_from(tiler).single_core_k == 64


def test_what_the_caller_fixes_is_kept():
    tiler = tiler_for(1024, 640, 256)
    tiler.set_dim(2)
    tiler.set_org_shape(2048, 700, 300, 400)
    tiler.set_fix_split(256, 128)
    tiler.set_traverse(host.MatrixTraverse.FIRSTN)
    tiler.set_buffer_space(l1_size=100_000)
    tiling = tiling_from(tiler)
    assert (tiling.m, tiling.n, tiling.k_a, tiling.k_b) == (2048, 700, 300, 400)
    assert (tiler.get_base_m(), tiler.get_base_n(), tiling.iterate_order) == (256, 128, 1)
    assert tiler.get_single_shape() == (512, 640, 256)
    l1_elements = (tiling.depth_a1 * 256 + tiling.depth_b1 * 128) * tiling.base_k
    assert 2 * l1_elements <= 100_000


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda t: t.set_fix_split(256, 256), "262144 bytes of L0C are needed and 131072 are"),
        (lambda t: t.set_fix_split(-1, -1, 128), "at most 64"),
        (lambda t: t.set_single_shape(16, 16), "covers 4096 x 4096 x 64 with 20 cores"),
        (lambda t: t.set_shape(0, 1, 1), "sizes of at least 1"),
        (lambda t: t.set_dim(0), "at least 1 core"),
    ],
)
def test_failure_gives_the_reason_and_leaves_the_tiling_alone(spoil, reason):
    tiler, tiling = tiler_for(4096, 4096, 64), asc.adv.TCubeTiling(m=7)
    spoil(tiler)
    with pytest.warns(RuntimeWarning, match=reason):
        assert tiler.get_tiling(tiling) == -1
    assert tiling.m == 7


def test_the_platform_follows_the_device():
    with ascendkit.Device("950PR"):
        tiler = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    tiler.set_shape(8192, 4096, 64)
    tiling = tiling_from(tiler)
    assert (tiling.used_core_num, tiling.base_m, tiling.base_n) == (1, 256, 256)


@pytest.mark.parametrize(
    ("setter", "reason"),
    [
        (lambda t: t.set_fix_split(20), "base_m must be a multiple of 16"),
        (lambda t: t.set_buffer_space(1000, 1 << 20), "L0C has 131072 bytes"),
    ],
)
def test_a_refused_value_is_left_out(setter, reason):
    tiler = tiler_for(512, 512, 512)
    before = repr(tiling_from(tiler))
    with pytest.warns(RuntimeWarning, match=reason):
        assert setter(tiler) == -1
    assert repr(tiling_from(tiler)) == before


def test_a_batch_stays_on_one_core():
    tiler = tiler_for(64, 32, 48)
    tiler.set_batch_info_for_normal(2, 6, 64, 32, 48)
    tiling = tiling_from(tiler)
    assert (tiling.used_core_num, tiling.batch_num, tiling.c_layout_info_s2) == (1, 0, 32)


def test_the_kernel_s_types_are_not_the_host_s():
    with pytest.raises(TypeError, match="DT_FLOAT16"):
        host.MatmulApiTiling().set_a_type(GM, ND, asc.float16)


def test_a_second_shape_keeps_the_first_one_s_pitches():
    tiler = tiler_for(64, 32, 48)
    tiler.set_shape(16, 16, 16)
    with pytest.warns(RuntimeWarning, match="call set_org_shape too"):
        tiling = tiling_from(tiler)
    assert (tiling.n, tiling.k_a, tiling.single_core_k) == (32, 48, 16)
