import numpy as np
import pytest

from ascendkit import asc
from ascendkit.library.matmul import rules
from tests.matmul.harness import VECOUT, integers, multiply, product, tiling_of
from tests.support import BOTH_ARCHITECTURES, breaks, line_of, ub

SHARED = {"ib_share": True}
ONE_SIDED = asc.adv.get_ib_share_norm_config()
on_both = pytest.mark.parametrize("part", BOTH_ARCHITECTURES)


@on_both
@pytest.mark.parametrize("side", "ab")
@pytest.mark.parametrize("by_tiles", [False, True])
def test_a_shared_operand_is_read_once_for_each_pair_of_products(part, side, by_tiles):
    a, b = integers((4, 40, 100)), integers((4, 100, 50))
    c = np.zeros((4, 40, 50), np.float32)

    def body(kernel):
        matmul = kernel.register(ONE_SIDED, **{side: SHARED})
        for turn in (0, 2):
            own = turn + kernel.block
            matmul.set_tensor_a(kernel.a[(turn if side == "a" else own) * a[0].size :])
            matmul.set_tensor_b(kernel.b[(turn if side == "b" else own) * b[0].size :])
            if by_tiles:
                for _ in matmul.iterate():
                    matmul.get_tensor_c(kernel.c[own * c[0].size :])
            else:
                matmul.iterate_all(kernel.c[own * c[0].size :])

    tiling = tiling_of(40, 50, 100, depth_a1=16, depth_b1=16)
    report = multiply(body, a, b, c, tiling, mode="two", part=part)
    assert report.findings == []
    pairs = [0, 0, 2, 2]
    expected = product(a[pairs], b) if side == "a" else product(a, b[pairs])
    np.testing.assert_array_equal(c, expected)
    saved = (a if side == "a" else b).nbytes // 2
    assert report.bytes_moved["GM->L1"] == a.nbytes + b.nbytes - saved


def attempt(body, k=64, **settings):
    a, b, c = integers((64, k)), integers((2, k, 64)), np.zeros((2, 64, 64), np.float32)
    return multiply(body, a, b, c, tiling_of(64, 64, k), **{"mode": "two", **settings}), (a, b, c)


@on_both
def test_with_both_shared_one_core_drives_and_both_get_the_result(part):
    def body(kernel):
        matmul = kernel.ready(a=SHARED, b=SHARED)
        for _ in range(2):
            matmul.set_tensor_a(kernel.a)
            matmul.iterate_all(kernel.c, en_atomic=1)
            asc.data_copy(ub(asc.float32, 0, 4096), kernel.c, 4096)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        matmul.end()

    report, (a, b, c) = attempt(body, part=part)
    assert report.findings == []
    np.testing.assert_array_equal(c[0], 2 * product(a, b[0]))
    assert report.messages == 4  # Two products, `end`, and leaving.
    assert report.bytes_moved["GM->L1"] == 2 * (a.nbytes + b[0].nbytes)


def test_a_fake_message_stands_for_a_product():
    def body(kernel):
        matmul = kernel.ready(ONE_SIDED, b=SHARED)
        matmul.iterate_all(kernel.c[kernel.block * 4096 :], fake_msg=kernel.block == 0)

    report, (a, b, c) = attempt(body)
    assert report.findings == []
    np.testing.assert_array_equal(c, [np.zeros((64, 64)), product(a, b[0])])


@breaks(rules.SHARE_MIXED)
@pytest.mark.parametrize(
    ("types", "mode"),
    [
        ({"a": SHARED}, "one"),
        ({"c": SHARED}, "two"),
        ({"a": {"position": VECOUT, **SHARED}}, "two"),
    ],
)
def test_nothing_to_share(types, mode):
    return attempt(lambda k: k.register(ONE_SIDED, **types), mode=mode)[0]


@breaks(rules.SHARE_TEMPLATE)
def test_one_side_with_the_default_template():
    return attempt(lambda k: k.register(b=SHARED))[0]


@breaks(rules.SHARE_FITS)
def test_too_large_for_l1():
    return attempt(lambda k: k.ready(a=SHARED, b=SHARED).iterate_all(k.c), k=2080)[0]


@breaks(rules.SHARE_SAME)
def test_different_addresses_give_one_core_the_other_s_data():
    def body(kernel):
        matmul = kernel.ready(ONE_SIDED, b=SHARED)
        matmul.set_tensor_b(kernel.b[kernel.block * 4096 :])
        matmul.iterate_all(kernel.c[kernel.block * 4096 :])

    report, (a, b, c) = attempt(body)
    np.testing.assert_array_equal(c, [product(a, b[0])] * 2)
    return report


@breaks(rules.SHARE_PAIRED)
@pytest.mark.parametrize("busier", [0, 1])
@pytest.mark.parametrize("types", [{"b": SHARED}, {"a": SHARED, "b": SHARED}])
def test_one_core_makes_an_extra_call(busier, types):
    def body(kernel):
        matmul = kernel.ready(None if "a" in types else ONE_SIDED, **types)
        matmul.iterate_all(kernel.c, en_atomic=1)
        if kernel.block == busier:
            matmul.set_tensor_a(kernel.a)
            matmul.iterate_all(kernel.c, 1)

    report, _ = attempt(body)
    assert [finding.line for finding in report.findings] == [line_of(body, "(kernel.c, 1)")]
    return report


@breaks(rules.SHARE_ALL_OBJECTS)
def test_only_one_object_shares_both():
    def body(kernel):
        objects = kernel.declare(a=SHARED, b=SHARED), kernel.declare()
        asc.adv.register_matmul(kernel.pipe, kernel.workspace, *objects)

    return attempt(body)[0]


@breaks(rules.SHARE_BOTH_TO_GM)
@pytest.mark.parametrize(
    "call", [lambda m: m.iterate(), lambda m: m.iterate_all(ub(asc.float32, 0, 4096))]
)
def test_both_shared_into_ub(call):
    def body(kernel):
        call(kernel.ready(a=SHARED, b=SHARED))

    return attempt(body)[0]
