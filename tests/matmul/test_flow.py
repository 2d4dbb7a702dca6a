"""Tiles, messages, UB operands, several objects and batches."""

import numpy as np
import pytest

from ascendkit import asc
from tests.matmul.harness import NZ, VECIN, VECOUT, integers, multiply, product, tiling_of
from tests.support import BOTH_ARCHITECTURES, codes, run, ub

pytestmark = pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
IN_UB = {"position": VECIN}
TILE = 32 * 32


def store(destination, tile, count):
    """Send a tile from UB to GM by way of the Vector unit, as a fused operator would."""
    asc.adds(tile, tile, 0.0, count=count)
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy_pad(destination, tile, asc.DataCopyExtParams(1, count * 4, 0, 0, 0))


def tiles_of(c, corners):
    return [c[row : row + 32, column : column + 32].ravel() for row, column in corners]


@pytest.mark.parametrize(
    ("fields", "corners"),
    [
        ({}, [(0, 0), (32, 0), (0, 32), (32, 32), (0, 64), (32, 64)]),
        ({"iterate_order": 1}, [(0, 0), (0, 32), (0, 64), (32, 0), (32, 32), (32, 64)]),
        ({"step_n": 2, "db_l0c": 2}, [(0, 0), (0, 32), (32, 0), (32, 32), (0, 64), (32, 64)]),
    ],
)
@pytest.mark.parametrize("sync", [True, False])
def test_two_clients_get_their_own_tiles_in_order(part, fields, corners, sync):
    a, b = integers((2, 50, 40)), integers((40, 69))
    c, cache = np.zeros((2, 6, TILE), np.float32), np.zeros((2, 6, TILE), np.float32)
    expected = [tiles_of(product(half, b), corners) for half in a]

    def body(kernel):
        matmul = kernel.ready(c=IN_UB)
        matmul.set_tensor_a(kernel.a[kernel.block * 2000 :])
        matmul.set_workspace(kernel.extra[kernel.block * 6 * TILE :])
        for count in matmul.iterate(sync=sync):
            tile = ub(asc.float32, count * TILE * 4, TILE)
            matmul.get_tensor_c(tile, en_sequential_write=True, sync=sync)
            store(kernel.c[(kernel.block * 6 + count) * TILE :], tile, len(expected[0][count]))
        matmul.end()

    report = multiply(body, a, b, c, tiling_of(50, 69, 40, **fields), cache, "two", part=part)
    assert report.findings == []
    for found, wanted in zip(c.reshape(12, -1), expected[0] + expected[1], strict=True):
        np.testing.assert_array_equal(found[: len(wanted)], wanted)
    # Two for each tile, or one for all; then `end` after a synchronous product, and leaving.
    assert report.messages == 2 * (2 * 6 + 2 if sync else 1 + 1)


def test_a_tile_that_is_not_waited_for_races(part):
    def body(kernel):
        matmul, tile = kernel.ready(c=IN_UB), ub(asc.float32, 0, TILE)
        matmul.set_workspace(kernel.extra)
        for _ in matmul.iterate(sync=False):
            matmul.async_get_tensor_c(tile)
            store(kernel.c, tile, TILE)

    a, c = integers((32, 32)), np.zeros(TILE, np.float32)
    assert "race" in codes(multiply(body, a, a, c, tiling_of(32, 32, 32), c.copy(), part=part))


def test_a_cached_tile_can_be_read_in_place(part):
    a, c = integers((32, 32)), np.zeros((32, 32), np.float32)

    def body(kernel):
        matmul, tile = kernel.ready(c=IN_UB), ub(asc.float32, 0, TILE)
        matmul.set_workspace(kernel.extra.get_phy_addr(), TILE)
        for _ in matmul.iterate(sync=False):
            asc.data_copy(tile, matmul.get_tensor_c(sync=False), TILE)
            matmul.wait_get_tensor_c()
            store(kernel.c, tile, TILE)

    assert not multiply(body, a, a, c, tiling_of(32, 32, 32), c.copy(), part=part).findings
    np.testing.assert_array_equal(c, product(a, a))


@pytest.mark.parametrize("n", [48, 45])
@pytest.mark.parametrize("by_tiles", [True, False])
def test_the_share_is_assembled_in_ub(part, n, by_tiles):
    a, b = integers((40, 20)), integers((20, n))
    c, twin = np.zeros((2, 40, n), np.float32)

    def body(kernel):
        matmul, share = kernel.ready(c=IN_UB), ub(asc.float32, 0, 40 * n)
        if by_tiles:
            for _ in matmul.iterate():
                matmul.get_tensor_c(kernel.extra, optional_tensor=share)
        else:
            matmul.iterate_all(share)
        store(kernel.c, share, 40 * n)

    report = multiply(body, a, b, c, tiling_of(40, n, 20), twin, part=part)
    assert report.findings == []
    np.testing.assert_array_equal([c, twin], [product(a, b), product(a, b) * by_tiles])
    assert "L0C->UB" not in report.bytes_moved


@pytest.mark.usefixtures("ssbuf")
@pytest.mark.parametrize("n", [48, 45])
def test_a_direct_link_takes_whole_rows_straight_to_ub(part, n):
    a, b, c = integers((40, 20)), integers((20, n)), np.zeros((2, 40, n), np.float32)

    def body(kernel):
        kernel.ready(c=IN_UB).iterate_all(share := ub(asc.float32, 0, 40 * n))
        store(kernel.c[kernel.block * 40 * n :], share, 40 * n)

    report = multiply(body, a, b, c, tiling_of(40, n, 20), mode="two", part=part)
    assert codes(report) == ["constraint"] * (part == "950PR" and n == 45)
    np.testing.assert_array_equal(c, [product(a, b)] * 2)
    assert ("L0C->UB" in report.bytes_moved) == (part == "950PR" and n == 48)


def test_an_nz_tile_in_ub(part):
    a, c = integers((32, 32)), np.zeros((2, 32, 16), np.float32)

    def body(kernel):
        matmul, tile = kernel.ready(c={"format": NZ, **IN_UB}), ub(asc.float32, 0, TILE)
        for _ in matmul.iterate():
            matmul.get_tensor_c(tile, en_sequential_write=True)
            store(kernel.c, tile, TILE)

    assert not multiply(body, a, a, c, tiling_of(32, 32, 32), part=part).findings
    np.testing.assert_array_equal(np.hstack(c), product(a, a))


@pytest.mark.parametrize("sync", [True, False])
def test_operands_from_ub(part, sync):
    b, c = integers((32, 32)), np.zeros((3, 16, 32), np.float32)

    def body(kernel):
        matmul = kernel.register(a={"position": VECOUT})
        matmul.set_tensor_b(kernel.b)
        for number in range(3):
            a = ub(asc.float16, number * 1024, 512)
            asc.duplicate(a, float(number + 1), count=512)
            matmul.set_tensor_a(a)
            matmul.iterate_all(kernel.c[number * 512 :], sync=sync)

    assert not multiply(body, b, b, c, tiling_of(16, 32, 32, k_a=999), part=part).findings
    np.testing.assert_array_equal(c, [product(np.full((16, 32), i), b) for i in (1, 2, 3)])


@pytest.mark.parametrize("mode", ["cube", "two"])
def test_partial_sums_stay_in_l0c_and_take_the_bias_once(part, mode):
    a, b, bias = integers((20, 96)), integers((96, 30)), integers((30,), np.float32)
    c = np.zeros((2, 20, 30), np.float32)

    def body(kernel):
        matmul = kernel.register()
        matmul.set_bias(kernel.extra)
        matmul.set_tail(tail_k=32)
        for k in (0, 32, 64):
            matmul.set_tensor_a(kernel.a[k:])
            matmul.set_tensor_b(kernel.b[k * 30 :])
            assert len(list(matmul.iterate(k > 0))) == 1
        matmul.get_tensor_c(kernel.c[kernel.block * 600 :])

    report = multiply(body, a, b, c, tiling_of(20, 30, 96, is_bias=1), bias, mode, part=part)
    assert report.findings == []
    np.testing.assert_array_equal(
        c, [product(a, b) + bias, (product(a, b) + bias) * (mode == "two")]
    )


@pytest.mark.parametrize("waits", [True, False])
def test_an_asynchronous_product_must_be_waited_for(part, waits):
    def body(kernel):
        matmul = kernel.ready()
        matmul.iterate_all(kernel.c, sync=False, wait_iterate_all=waits)
        if waits:
            matmul.wait_iterate_all()
        asc.data_copy(ub(asc.float32, 0, TILE), kernel.c, TILE)

    a, c = integers((32, 32)), np.zeros(TILE, np.float32)
    report = multiply(body, a, a, c, tiling_of(32, 32, 32), part=part)
    assert codes(report) == ([] if waits else ["race"])


@pytest.mark.parametrize("mode", ["cube", "two"])
def test_objects_with_different_tilings_take_turns(part, mode):
    a, c = integers((64, 64)), np.zeros((2, 4, 64, 64), np.float32)

    def body(kernel):
        first, second = kernel.declare(), kernel.declare(b={"is_trans": True})
        asc.adv.register_matmul(kernel.pipe, kernel.workspace, first, kernel.tiling, second)
        second.init(tiling_of(64, 64, 64, (64, 16, 16), db_l0c=2))
        for turn, matmul in enumerate((first, second) * 2):
            matmul.set_tensor_a(kernel.a)
            matmul.set_tensor_b(kernel.b, matmul is second)
            result = kernel.c[(kernel.block * 4 + turn) * 4096 :]
            if turn in (0, 3):
                matmul.iterate_all(result)
            else:
                for _ in matmul.iterate():
                    matmul.get_tensor_c(result)
            matmul.end()

    assert not multiply(body, a, a, c, tiling_of(64, 64, 64), mode=mode, part=part).findings
    for results in c[: 2 if mode == "two" else 1]:
        np.testing.assert_array_equal(results, [product(a, a), product(a, a.T)] * 2)


def test_the_server_runs_nothing_after_registering(part):
    seen = []

    def body(kernel):
        seen.append(("before", bool(asc.ascend_is_aic())))
        kernel.register()
        seen.append(("after", bool(asc.ascend_is_aic())))

    a = integers((16, 16))
    assert not multiply(body, a, a, a.copy(), tiling_of(16, 16, 16), mode="two", part=part).findings
    assert sorted(seen) == [("after", False)] * 2 + [("before", False)] * 2 + [("before", True)]


def test_cube_only_mode_in_a_kernel_with_its_own_flags(part):
    a, (c, copy) = integers((32, 32)), np.zeros((2, 32, 32), np.float32)

    def body(kernel):
        if asc.ascend_is_aic():
            kernel.ready().iterate_all(kernel.c)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            tile = ub(asc.float32, 0, TILE)
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE2)
            asc.data_copy(tile, kernel.c, TILE)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            store(kernel.extra, tile, TILE)

    report = multiply(body, a, a, c, tiling_of(32, 32, 32), copy, matmul_cube_only=True, part=part)
    assert (report.findings, report.messages) == ([], 0)
    np.testing.assert_array_equal(copy, product(a, a))


@pytest.mark.parametrize("mode", ["cube", "one"])
@pytest.mark.parametrize("counts", [(4, 4), (2, 4), (4, 1)])
def test_batches_repeat_the_smaller_side(part, mode, counts):
    a, b = integers((counts[0], 20, 35)), integers((counts[1], 35, 40))
    bias, c = integers((4, 1, 40), np.float32), np.zeros((4, 20, 40), np.float32)

    def body(kernel):
        batched = {"layout": asc.LayoutMode.NORMAL}
        matmul = kernel.ready(a=batched, b=batched, c=batched)
        matmul.set_bias(kernel.extra)
        if mode == "cube":
            matmul.set_batch_num(*counts)
            matmul.iterate_batch(kernel.c, False, 0, False)
        else:
            matmul.iterate_batch(kernel.c, *counts, False, sync=False, wait_iterate_batch=True)
            matmul.wait_iterate_batch()

    report = multiply(
        body, a, b, c, tiling_of(20, 40, 35, is_bias=1, batch_num=4), bias, mode, part=part
    )
    assert report.findings == []
    np.testing.assert_array_equal(c, product(*(x.repeat(4 // len(x), 0) for x in (a, b))) + bias)


@pytest.mark.parametrize(
    ("layout", "formula"), [("BSNGD", "bsnd,btnd->bsnt"), ("SBNGD", "sbnd,tbnd->sbnt")]
)
def test_attention_scores_from_interleaved_heads(part, layout, formula):
    def shape(rows, width):
        return (2, rows, 3, width) if layout == "BSNGD" else (rows, 2, 3, width)

    q, k, c = integers(shape(20, 24)), integers(shape(18, 24)), np.zeros(shape(20, 18), np.float32)
    tiling = tiling_of(20, 18, 24, a_layout_info_d=24, b_layout_info_d=24, c_layout_info_s2=18)
    tiling.batch_num = 3
    for matrix in "abc":
        for axis, size in {"b": 2, "n": 3, "g": 1}.items():
            setattr(tiling, f"{matrix}_layout_info_{axis}", size)

    def body(kernel):
        heads = {"layout": asc.LayoutMode[layout]}
        matmul = kernel.register(a=heads, b={"is_trans": True, **heads}, c=heads)
        q_at, k_at, c_at = (
            kernel.block * x.strides[formula.index("b")] // x.itemsize for x in (q, k, c)
        )
        matmul.set_tensor_a(kernel.a[q_at:])
        matmul.set_tensor_b(kernel.b[k_at:], True)
        matmul.iterate_batch(kernel.c[c_at:], 3, 3, False)

    assert not multiply(body, q, k, c, tiling, mode="two", part=part).findings
    np.testing.assert_array_equal(c, np.einsum(formula, q.astype(float), k.astype(float)))


def test_a_batch_into_ub(part):
    a, c = integers((3, 16, 16)), np.zeros((3, 16, 16), np.float32)

    def body(kernel):
        batched, results = {"layout": asc.LayoutMode.NORMAL}, ub(asc.float32, 0, c.size)
        kernel.ready(a=batched, b=batched, c=batched | IN_UB).iterate_batch(results, 3, 3, True)
        store(kernel.c, results, c.size)

    assert not multiply(body, a, a, c, tiling_of(16, 16, 16, batch_num=3), part=part).findings
    np.testing.assert_array_equal(c, product(a, a))


def test_without_counts_a_batch_has_the_tiling_s(part):
    a, c = integers((3, 16, 16)), np.zeros((3, 16, 16), np.float32)

    def body(kernel):
        batched = {"layout": asc.LayoutMode.NORMAL}
        kernel.ready(a=batched, b=batched, c=batched).iterate_batch(kernel.c, False, 0, False)

    assert not multiply(
        body, a, a, c, tiling_of(16, 16, 16, batch_num=3), mode="cube", part=part
    ).findings
    np.testing.assert_array_equal(c, product(a, a))


def test_a_tiling_argument_takes_time_to_copy_and_a_constant_one_does_not(part):
    def copied(tiling: asc.adv.TCubeTiling):
        pass

    def constant(tiling: asc.ConstExpr):
        pass

    slow, fast = (run(kernel, tiling_of(16, 16, 16), part=part) for kernel in (copied, constant))
    assert slow.instructions - fast.instructions == 4 * len(asc.adv.TCubeTiling.struct_fields)
    assert slow.time_us > fast.time_us
