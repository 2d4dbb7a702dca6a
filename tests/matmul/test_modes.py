"""Matrices in L1 and L0C, policies, the config's modes and the formats that C++ adds."""

import ml_dtypes
import numpy as np
import pytest

from ascendkit import asc
from ascendkit.library.matmul.enums import Format
from tests.matmul.harness import NZ, VECIN, VECOUT, integers, multiply, product, tiling_of, to_nz
from tests.matmul.test_flow import store
from tests.support import BOTH_ARCHITECTURES, codes, ub

adv, P, E = asc.adv, asc.TPosition, asc.HardEvent
on_both = pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
SHARED = {"ib_share": True}


def order(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


@on_both
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("mode", ["cube", "two"])
def test_operands_that_the_kernel_put_in_l1(part, dtype, transposed, mode):
    a, b = integers((96, 64), dtype), integers((64, 96), dtype)
    stored = [to_nz(x.T if transposed else x, 32 // a.itemsize) for x in (a, b)]
    c = np.zeros((2, 96, 96), np.int32 if dtype is np.int8 else np.float32)
    position = P.A1 if mode == "cube" else P.TSCM

    def body(kernel):
        operand = {"position": position, "format": NZ, "is_trans": transposed}
        matmul, queue = kernel.register(a=operand, b=operand), asc.TQue(position, 2)
        kernel.pipe.init_buffer(queue, 2, a.nbytes)
        for source in (kernel.a, kernel.b):
            tensor = queue.alloc_tensor(source.dtype)
            asc.data_copy(tensor, source, a.size)
            queue.enque(tensor)
        left, right = queue.deque(kernel.a.dtype), queue.deque(kernel.b.dtype)
        matmul.set_tensor_a(left, transposed)
        matmul.set_tensor_b(right, transposed)
        matmul.iterate_all(kernel.c[kernel.block * c[0].size :])
        queue.free_tensor(left)
        queue.free_tensor(right)

    report = multiply(body, *stored, c, tiling_of(96, 96, 64), mode=mode, part=part)
    assert report.findings == []
    np.testing.assert_array_equal(c, [product(a, b), product(a, b) * (mode == "two")])
    assert report.bytes_moved["GM->L1"] == (a.nbytes + b.nbytes) * (2 if mode == "two" else 1)


@on_both
def test_an_operand_goes_from_ub_to_l1(part):
    a, c = integers((32, 32)), np.zeros((32, 32), np.float32)

    def body(kernel):
        matmul = _with_b(kernel, a={"position": P.TSCM, "format": NZ})
        queue = asc.TQueBind(VECOUT, P.TSCM, 1)
        kernel.pipe.init_buffer(queue, 1, a.nbytes)
        ones, shared = ub(asc.float16, 0, a.size), queue.alloc_tensor(asc.float16)
        asc.duplicate(ones, 1.0, count=a.size)
        order(E.V_MTE3)
        asc.data_copy(shared, ones, a.size)
        matmul.set_tensor_a(shared)
        matmul.iterate_all(kernel.c)
        queue.free_tensor(shared)

    assert not multiply(body, a, a, c, tiling_of(32, 32, 32), part=part).findings
    np.testing.assert_array_equal(c, product(np.ones_like(a), a))


def _a_from_l1(config, tiling):
    a, b, c = integers((64, 32)), integers((32, 32)), np.zeros((64, 32), np.float32)

    def body(kernel):
        matmul = kernel.register(config, a={"position": P.A1, "format": NZ})
        queue = asc.TQue(P.A1, 1)
        kernel.pipe.init_buffer(queue, 1, a.nbytes)
        tensor = queue.alloc_tensor(asc.float16)
        asc.data_copy(tensor, kernel.a, a.size)
        queue.enque(tensor)
        matmul.set_tensor_a(tensor := queue.deque(asc.float16))
        matmul.set_tensor_b(kernel.b)
        matmul.iterate_all(kernel.c)
        queue.free_tensor(tensor)

    return multiply(body, to_nz(a, 16), b, c, tiling, mode="cube"), c, product(a, b)


def test_mdl_with_a_constant_share_takes_l1_to_hold_the_whole_matrix():
    config = asc.adv.MatmulConfig(False, do_multi_data_load=True, single_core_m=32, basic_m=32)
    report, c, expected = _a_from_l1(config, tiling_of(64, 32, 32, single_core_m=32))
    assert report.findings == []
    np.testing.assert_array_equal(c[:32], expected[:32])


def test_basic_block_on_2201_reads_one_block_from_l1():
    report, _, _ = _a_from_l1(asc.adv.get_basic_config(32, 32, 32), tiling_of(64, 32, 32))
    assert ["only the first block" in finding.message for finding in report.findings] == [True]


def _with_b(kernel, **types):
    matmul = kernel.register(**types)
    matmul.set_tensor_b(kernel.b)
    return matmul


@on_both
def test_a_result_in_l1_feeds_the_next_product(part):
    a, b = np.eye(32, k=1, dtype=np.float16), integers((32, 32))
    c = np.zeros((32, 32), np.float16)

    def body(kernel):
        in_l1 = {"position": P.A1, "format": NZ}
        between = asc.LocalTensor(asc.float16, P.A1, 1 << 18, 1024)
        first = kernel.ready(c=in_l1)
        first.iterate_all(between)
        first.end()
        second = _with_b(kernel, a=in_l1)
        second.set_tensor_a(between)
        second.iterate_all(kernel.c)

    assert not multiply(body, a, b, c, tiling_of(32, 32, 32), mode="cube", part=part).findings
    np.testing.assert_array_equal(c, product(product(a, b), b))


@pytest.mark.parametrize("ordered", [True, False])
def test_tiles_in_the_kernel_s_own_l0c(ordered):
    a, b, c = integers((32, 40)), integers((40, 32)), np.zeros((32, 32), np.float32)

    def body(kernel):
        own = asc.LocalTensor(asc.float32, P.CO1, 0, 1024)
        assert len(list(kernel.ready(c={"position": P.CO1, "format": NZ}).iterate(0, 1, own))) == 1
        if ordered:
            order(E.M_FIX)
        asc.fixpipe(kernel.c, own, asc.FixpipeParamsV220(32, 32, 32, 32))

    report = multiply(body, a, b, c, tiling_of(32, 32, 40), mode="cube", auto_sync=False)
    assert codes(report) == ([] if ordered else ["race"])
    np.testing.assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(("policy", "keep"), [(1, np.triu), (2, np.tril)])
@pytest.mark.parametrize("by_tiles", [False, True])
def test_a_triangular_policy_leaves_the_other_tiles_alone(policy, keep, by_tiles):
    a, b, c = integers((90, 20)), integers((20, 60)), np.full((90, 60), -99, np.float32)

    def body(kernel):
        types = (
            adv.MatmulType(P.GM, asc.CubeFormat.ND, x.dtype) for x in (kernel.a, kernel.b, kernel.c)
        )
        matmul = adv.Matmul(*types, matmul_policy=asc.MatmulPolicy(policy))
        adv.register_matmul(kernel.pipe, kernel.workspace, matmul, kernel.tiling)
        matmul.set_tensor_a(kernel.a)
        matmul.set_tensor_b(kernel.b)
        if by_tiles:
            for _ in matmul.iterate():
                matmul.get_tensor_c(kernel.c)
        else:
            matmul.iterate_all(kernel.c)

    assert not multiply(body, a, b, c, tiling_of(90, 60, 20, (32, 16, 32))).findings
    computed = np.kron(keep(np.ones((3, 4))), np.ones((32, 16)))[:90, :60]
    np.testing.assert_array_equal(c, np.where(computed, product(a, b), -99))


def test_partial_output_gives_each_step_along_k():
    a, b, c = integers((32, 80)), integers((80, 32)), np.zeros((3, 32, 32), np.float32)

    def body(kernel):
        matmul = kernel.ready(adv.MatmulConfig(False, False, True, is_partial_output=True))
        for count in matmul.iterate():
            matmul.get_tensor_c(kernel.c[count * 1024 :], en_sequential_write=True)

    assert not multiply(body, a, b, c, tiling_of(32, 32, 80)).findings
    np.testing.assert_array_equal(
        c, [product(a[:, k : k + 32], b[k : k + 32]) for k in (0, 32, 64)]
    )


@on_both
@pytest.mark.parametrize(("result_type", "width"), [(np.float32, 8), (np.int8, 32)])
def test_nz_results_whose_fractals_are_not_16_wide(part, result_type, width):
    a, b, c = integers((48, 16)), integers((16, 64)), np.zeros(48 * 64, result_type)

    def body(kernel):
        matmul = kernel.ready(
            adv.MatmulConfig(is_enable_channel_split=width == 8), c={"format": NZ}
        )
        matmul.set_quant_scalar(0x3F800000 | 1 << 46)
        matmul.iterate_all(kernel.c)

    assert not multiply(body, a, b, c, tiling_of(48, 64, 16), part=part).findings
    expected = product(a, b).clip(-128, 127) if result_type is np.int8 else product(a, b)
    np.testing.assert_array_equal(c, to_nz(expected, width))


@on_both
def test_rows_padded_to_whole_blocks(part):
    a, b, c = integers((20, 30)), integers((30, 45)), np.ones((20, 48), np.float32)
    body = lambda k: k.ready(c={"format": Format.ND_ALIGN}).iterate_all(k.c)  # noqa: E731
    assert not multiply(body, a, b, c, tiling_of(20, 45, 30), part=part).findings
    np.testing.assert_array_equal(c, np.pad(product(a, b), ((0, 0), (0, 3))))


def test_column_major_matrices_with_relu_and_a_bfloat16_bias():
    a, b, c = integers((50, 40)), integers((40, 37)), np.zeros((37, 50), np.float32)
    bias, by_columns = integers((37,), ml_dtypes.bfloat16), {"format": Format.COLUMN_MAJOR}

    def body(kernel):
        config = adv.MatmulConfig(enable_relu=True)
        matmul = kernel.ready(config, a=by_columns, b=by_columns, c=by_columns)
        matmul.set_bias(kernel.extra)
        matmul.iterate_all(kernel.c)

    tiling = tiling_of(50, 37, 40, is_bias=1)
    assert not multiply(body, a.T.copy(), b.T.copy(), c, tiling, bias, part="950PR").findings
    np.testing.assert_array_equal(c.T, np.maximum(product(a, b) + bias.astype(float), 0))
    assert codes(multiply(body, a, b, c, tiling, bias)) == ["constraint"]


@pytest.mark.parametrize(("mode", "packs"), [("one", True), ("cube", False)])
def test_only_the_server_packs_the_tiles_of_a_whole_product(mode, packs):
    a, c = integers((64, 64)), np.zeros((64, 64), np.float32)
    body = lambda k: k.ready().iterate_all(k.c, en_sequential_write=True)  # noqa: E731
    assert not multiply(body, a, a, c, tiling_of(64, 64, 64), mode=mode).findings
    tiles = product(a, a).reshape(2, 32, 2, 32).transpose(2, 0, 1, 3).reshape(64, 64)
    np.testing.assert_array_equal(c, tiles if packs else product(a, a))


@on_both
def test_dual_master_needs_no_messages(part):
    a, (c, copy) = integers((32, 32)), np.zeros((2, 32, 32), np.float32)

    def body(kernel):
        config = adv.MatmulConfig(enable_mix_dual_master=True)
        kernel.ready(config, a=SHARED, b=SHARED).iterate_all(kernel.c)
        if asc.ascend_is_aiv():
            half = ub(asc.float32, 0, 512)
            asc.data_copy(half, kernel.c[kernel.block * 512 :], 512)
            order(E.MTE2_V)
            store(kernel.extra[kernel.block * 512 :], half, 512)

    report = multiply(body, a, a, c, tiling_of(32, 32, 32), copy, "two", part=part)
    assert (report.findings, report.messages) == ([], 0)
    np.testing.assert_array_equal(copy, product(a, a))


def test_with_both_shared_each_vector_core_gets_half_of_a_tile():
    a, c = integers((64, 32)), np.zeros((2, 2, 16, 32), np.float32)

    def body(kernel):
        matmul = kernel.ready(a=SHARED, b=SHARED, c={"position": VECIN})
        for count in matmul.iterate():
            half = ub(asc.float32, count * 2048, 512)
            matmul.get_tensor_c(half, en_sequential_write=True)
            store(kernel.c[(count * 2 + kernel.block) * 512 :], half, 512)

    assert not multiply(body, a, a, c, tiling_of(64, 32, 32), mode="two", part="950PR").findings
    np.testing.assert_array_equal(c.reshape(64, 32), product(a, a[:32]))


@pytest.mark.usefixtures("ssbuf")
def test_over_a_direct_link_tiles_run_ahead_without_a_cache():
    a, c = integers((96, 32)), np.zeros((2, 96, 32), np.float32)

    def body(kernel):
        matmul = kernel.ready(c={"position": VECIN})
        for count in matmul.iterate(sync=False):
            tile = ub(asc.float32, count * 4096, 1024)
            matmul.get_tensor_c(tile, en_sequential_write=True, sync=False)
            store(kernel.c[kernel.block * 3072 + count * 1024 :], tile, 1024)

    assert not multiply(body, a, a, c, tiling_of(96, 32, 32), mode="two", part="950PR").findings
    np.testing.assert_array_equal(c, [product(a, a[:32])] * 2)


@pytest.mark.usefixtures("ssbuf")
@pytest.mark.parametrize(
    ("part", "mode", "pitch"), [("910B3", "two", 20), ("950PR", "one", 20), ("950PR", "two", 32)]
)
def test_the_rows_of_an_operand_in_ub_are_padded_only_for_a_direct_link(part, mode, pitch):
    a, b, c = integers((16, pitch)), integers((20, 16)), np.zeros((2, 16, 16), np.float32)

    def body(kernel):
        rows = ub(asc.float16, 0, a.size)
        asc.data_copy(rows, kernel.a, a.size)
        order(E.MTE2_MTE3)
        matmul = _with_b(kernel, a={"position": VECOUT})
        matmul.set_tensor_a(rows)
        matmul.iterate_all(kernel.c[kernel.block * 256 :])

    assert not multiply(body, a, b, c, tiling_of(16, 16, 20), mode=mode, part=part).findings
    np.testing.assert_array_equal(c[0], product(a[:, :20], b))


@pytest.mark.parametrize("sync", [True, False])
def test_batches_of_batches(sync):
    q, k = integers((2, 20, 4, 24)), integers((2, 16, 4, 24))
    c, last = np.zeros((2, 20, 4, 16), np.float32), np.zeros((20, 4, 16), np.float32)
    tiling = tiling_of(20, 16, 24, a_layout_info_d=24, b_layout_info_d=24, c_layout_info_s2=16)
    tiling.a_layout_info_s, tiling.b_layout_info_s, tiling.c_layout_info_s1 = 20, 16, 20
    tiling.batch_num = 2
    for matrix in "abc":
        for axis, size in {"b": 2, "n": 4, "g": 1}.items():
            setattr(tiling, f"{matrix}_layout_info_{axis}", size)

    def body(kernel):
        heads = {"layout": asc.LayoutMode.BSNGD}
        config = adv.get_normal_config(batch_loop=True)
        matmul = kernel.ready(config, a=heads, b={"is_trans": True, **heads}, c=heads)
        matmul.set_workspace(kernel.c)
        matmul.iterate_n_batch(4, 2, 2, False, sync=sync)
        if not sync:
            result = ub(asc.float32, 0, last.size)
            for loop in range(4):
                matmul.get_batch_tensor_c(result[loop % 2 * 32 :], 2, 2, sync=False)
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            store(kernel.extra, result, last.size)

    assert not multiply(body, q, k, c, tiling, last).findings
    np.testing.assert_array_equal(c, np.einsum("bsnd,btnd->bsnt", q.astype(float), k.astype(float)))
    np.testing.assert_array_equal(last, c[1] * (not sync))
