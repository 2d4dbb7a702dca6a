from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from ascendkit import asc
from ascendkit.library.bindings import Fields
from ascendkit.library.calls import TILING_COVERS, WHOLE_BLOCK_ROWS
from ascendkit.library.normalisation import flash, layernorm, rmsnorm, softmax, welford
from ascendkit.library.normalisation import layernorm_tiling as tilings
from ascendkit.library.normalisation import softmax_tiling as budgets
from ascendkit.library.normalisation.basic_blocks import BASIC_BLOCK
from tests.library.harness import NEW, SCRATCH, both, matrix, out, report, results, to_fractals
from tests.support import breaks
from tests.vector.harness import F16, F32, Blank, in_ub

types = pytest.mark.parametrize(("dtype", "tolerance"), [(F16, 2e-3), (F32, 3e-6)])
shapes = pytest.mark.parametrize(
    ("rows", "pitch", "length"), [(1, 16, 3), (99, 80, 70), (2, 2112, 2100)]
)


def shape_of(rows, pitch, length):
    return Fields(src_m=rows, src_k=pitch, ori_src_m=rows, ori_src_k=length)


def kept(rows, dtype=F32):
    return out(rows * 32 // np.dtype(dtype).itemsize, dtype)


def first(blocks, rows):
    blocks = blocks.reshape(rows, -1)
    assert_array_equal(blocks, blocks[:, :1].repeat(blocks.shape[1], axis=1))
    return blocks[:, 0]


@both
@types
@shapes
def test_softmax_and_its_relatives(rows, pitch, length, dtype, tolerance, part):
    shape = shape_of(rows, pitch, length)
    tiling = budgets.plain((rows, pitch), np.dtype(dtype).itemsize).tiling(20000)

    def body(z, logs, again, sums, maxima, x, temp):
        softmax.log_softmax(logs, sums, maxima, x, temp, shape)
        softmax.softmax_of_shape(z, sums, maxima, x, tiling, temp, shape)
        softmax.simple_softmax(again, sums, maxima, x, tiling, temp, shape)

    x = matrix(rows, pitch, dtype)
    *full, sums, maxima, _ = results(body, x, x, x, *[kept(rows, dtype)] * 2, x, part=part)
    z, logs, again = (each.reshape(x.shape)[:, :length] for each in full)
    expected = special.softmax(x[:, :length].astype(float), axis=1)
    assert_allclose([z, again], [expected] * 2, tolerance, atol=1e-7)
    assert_allclose(logs, np.log10(expected), tolerance)
    assert_array_equal(first(maxima, rows), x[:, :length].max(axis=1))
    assert_allclose(first(sums, rows), 1 / expected.max(axis=1), tolerance)


def test_softmax_from_python_in_fractals():
    def body(x, sums, maxima):
        x.set_shape_info(asc.ShapeInfo([16, 48], [16, 40]))
        asc.adv.softmax(x, sums, maxima, x, asc.adv.SoftmaxTiling(), data_format_nz=True)

    x = matrix(16, 48)
    got = in_ub(body, to_fractals(x), kept(16), kept(16))[1][0]
    rows = got.reshape(3, 16, 16).swapaxes(0, 1).reshape(16, 48)
    assert_allclose(rows[:, :40], special.softmax(x[:, :40], axis=1), 2e-6)


@both
@types
def test_softmax_gradient_and_adjustment(dtype, tolerance, part):
    shape, found = shape_of(5, 80, 70), []

    def body(z, front, marked, maxima, grad, x, temp):
        softmax.softmax_grad(z, grad, x, Fields(), temp, False, shape)
        softmax.softmax_grad(front, grad, x, Fields(), temp, True, shape)
        for bits in (0x7F7FFFFF, 0xFF7FFFFF):
            found.append(softmax.adjust_softmax_res(marked, maxima, bits, 7.0, shape))

    grad, x = matrix(5, 80, dtype), matrix(5, 80, dtype, seed=1)
    maxima = F32([0, np.finfo(F32).min, 1, 2, 3]).repeat(8)
    z, front, marked, *_ = results(body, x, kept(5, dtype), x, maxima, grad, x, part=part)
    sums = (grad.astype(float) * x)[:, :70].sum(axis=1, keepdims=True)
    assert_allclose(first(front, 5), sums.ravel(), tolerance, atol=1e-5)
    assert_allclose(z.reshape(x.shape), (grad - sums) * x, tolerance, atol=1e-5)
    assert found == [False, True]
    assert_array_equal(marked.reshape(x.shape), np.where(np.arange(5)[:, None] == 1, 7, x))


@both
@pytest.mark.parametrize(("dtype", "packed"), [(F32, False), (F16, False), (F32, True)])
def test_flash_v2_over_two_tiles_is_softmax_over_both(dtype, packed, part):
    shape, options = (
        shape_of(11, 80, 77),
        softmax.Options(config=Fields(is_check_tiling=True, mode=int(packed))),
    )

    def body(left, right, sums, maxima, factors, temp):
        for tile, earlier in ((left, None), (right, (sums, maxima))):
            flash.softmax_flash_v2(
                tile, (sums, maxima), tile, factors, earlier, Fields(), temp, shape, options
            )

    x = matrix(22, 80, dtype).reshape(2, 11, 80)
    left, right, sums, _, factors = results(
        body, *x, kept(11), kept(11), kept(11, dtype), part=part
    )
    sums, factors = (
        each[:11, None] if packed else first(each, 11)[:, None] for each in (sums, factors)
    )
    got = np.hstack([left.reshape(11, 80)[:, :77] * factors, right.reshape(11, 80)[:, :77]]) / sums
    expected = special.softmax(np.hstack(x[:, :, :77]).astype(float), axis=1)
    assert_allclose(got, expected, 2e-3 if dtype is F16 else 2e-6)


def test_the_first_flash_gives_shares():
    def body(left, right, sums, maxima, factors, temp):
        for tile, earlier in ((left, None), (right, (sums, maxima))):
            flash.softmax_flash(
                tile, (sums, maxima), tile, factors, earlier, Fields(), temp, shape_of(3, 24, 24)
            )

    x = matrix(6, 24).reshape(2, 3, 24)
    left, right, *_, factors = results(body, *x, *[kept(3)] * 3)
    got = np.hstack([left.reshape(3, 24) * first(factors, 3)[:, None], right.reshape(3, 24)])
    assert_allclose(got, special.softmax(np.hstack(x), axis=1), 2e-6)


@both
def test_flash_v3_puts_back_the_means_that_were_taken_out(part):
    tiling = budgets.flash_v3((8, 512), 4, True).tiling(40000, False)

    def body(left, right, *rest):
        before, after, (factors, temp) = rest[:3], rest[3:6], rest[6:]
        for loop, tile, carried, earlier in ((1, left, before, None), (2, right, after, before)):
            params = Fields(
                **vars(shape_of(8, 512, 512)), loop_cnt=loop, split_mean_cnt=8, alpha=0.5
            )
            flash.softmax_flash_v3(tile, carried, tile, factors, earlier, tiling, temp, params)

    scores = matrix(128, 64, float) + matrix(128, 1, float, seed=1)
    x = (scores - 0.5 * scores.mean(axis=1, keepdims=True)).reshape(2, 8, 512).astype(F16)
    left, right, *_, sums, _, factors = results(body, *x, *[kept(8)] * 6, kept(8, F16), part=part)
    got = np.hstack(
        [left.reshape(8, 512) * first(factors, 8)[:, None].astype(float), right.reshape(8, 512)]
    )
    expected = special.softmax(np.hstack(scores.reshape(2, 8, 512)), axis=1)
    assert_allclose(got / first(sums, 8)[:, None], expected, 5e-3)


@both
@types
@shapes
def test_rmsnorm(rows, pitch, length, dtype, tolerance, part):
    x, gamma = matrix(rows, pitch, dtype), matrix(1, pitch, dtype, seed=1)
    made = rmsnorm.tiling_for([1, rows, pitch], [1, rows, length], 18000, x.itemsize)
    tiling = asc.adv.RmsNormTiling(**vars(made))
    got, _ = results(
        lambda x, g, temp: asc.adv.rmsnorm(x, x, g, 0.5, tiling, temp), x, gamma, part=part
    )
    live = x[:, :length].astype(float)
    expected = live * gamma[:, :length] / np.sqrt((live**2).mean(axis=1, keepdims=True) + 0.5)
    assert_allclose(got.reshape(x.shape)[:, :length], expected, tolerance, atol=1e-7)


SHAPE_ONLY = {"b_length": 1, "s_length": 2, "h_length": 8, "original_h_length": 8}


@breaks(rmsnorm.ROUNDS_ARE_GIVEN)
def test_a_tiling_with_only_a_shape_still_runs_from_python():
    tiling = asc.adv.RmsNormTiling(**SHAPE_ONLY, reciprocal_of_h_length=1 / 8)
    operands = np.full(16, 3, F32), np.ones(8, F32), Blank(256, np.uint8)
    found, (got, *_) = in_ub(
        lambda x, g, temp: asc.adv.rmsnorm(x, x, g, 0, tiling, temp), *operands
    )
    assert_array_equal(got, 1)
    assert [finding.severity for finding in found.findings] == ["warning"]
    return found


@breaks(TILING_COVERS)
@pytest.mark.parametrize(
    "rounds", [{}, {"loop_round": 1, "main_bs_length": 1}, {"loop_round": 1, "main_bs_length": 2}]
)
def test_rmsnorm_rounds_that_miss_rows(rounds):
    return report(
        lambda x, g, temp: asc.adv.rmsnorm(x, x, g, 0, Fields(**SHAPE_ONLY, **rounds), temp)
    )


@breaks(TILING_COVERS)
def test_a_softmax_tiling_made_with_too_little_scratch():
    tiling, shape = budgets.plain((4, 64), 4).tiling(64), shape_of(4, 64, 64)
    return report(lambda x, temp: softmax.softmax_of_shape(x, None, None, x, tiling, temp, shape))


@breaks(rmsnorm.GAMMA_APART)
def test_rmsnorm_into_its_gamma():
    tiling = Fields(**vars(rmsnorm.tiling_for([1, 2, 8], [1, 2, 8], 512, 4)))
    return report(lambda x, gamma, temp: asc.adv.rmsnorm(gamma, x, gamma, 0, tiling, temp))


@breaks(BASIC_BLOCK)
@pytest.mark.parametrize(("rows", "length", "part"), [(7, 64, "910B3"), (8, 60, NEW)])
def test_a_basic_block_that_is_none(rows, length, part):
    def run(rows, length):
        settings = shape_of(rows, 64, length), softmax.Options(basic=True)
        return report(
            lambda x, temp: softmax.softmax_of_shape(x, None, None, x, Fields(), temp, *settings),
            part=part,
        )

    assert not run(8, 64).findings
    return run(rows, length)


def test_a_constant_shape_replaces_the_length_of_a_row():
    options = softmax.Options(config=Fields(ori_src_m=3, ori_src_k=5))
    x, settings = matrix(3, 8), (shape_of(3, 8, 8), options)
    (got,) = results(
        lambda x, temp: softmax.softmax_of_shape(x, None, None, x, Fields(), temp, *settings), x
    )
    assert_allclose(got.reshape(3, 8)[:, :5], special.softmax(x[:, :5], axis=1), 2e-6)


@breaks(flash.IN_PLACE_UPDATE)
def test_the_first_flash_updates_a_basic_block_in_its_source():
    def body(z, x, sums, maxima, factors, temp):
        carried, shape = (sums, maxima), shape_of(8, 64, 64)
        flash.softmax_flash(z, carried, x, factors, carried, Fields(), temp, shape, True)

    x = matrix(8, 64)
    found, (z, shares, *_) = in_ub(body, out(512), x, *[kept(8)] * 3, SCRATCH)
    assert not z.any()
    assert_allclose(shares.reshape(8, 64), special.softmax(x, axis=1), 2e-6)
    return found


@breaks(WHOLE_BLOCK_ROWS)
def test_softmax_without_a_shape():
    return report(lambda x, y, _: asc.adv.softmax(x, y, y, x, asc.adv.SoftmaxTiling()))


def flash_v3_with(tiling, length, update=False):
    def body(x, y, temp):
        x, carried = x.reinterpret_cast(asc.float16), (y, y[64:], y[128:])
        shape = Fields(**vars(shape_of(8, length, length)), loop_cnt=2, split_mean_cnt=8)
        flash.softmax_flash_v3(x, carried, x, x[4096:], carried * update, tiling, temp, shape)

    return body


@breaks(flash.V3_SHAPE)
def test_flash_v3_on_short_rows():
    return report(flash_v3_with(budgets.flash_v3((8, 64), 4, False).tiling(40000), 64))


@breaks(flash.V3_KEEPS_EARLIER)
def test_flash_v3_in_place():
    return report(flash_v3_with(budgets.flash_v3((8, 512), 4, True).tiling(40000), 512, True))


@both
@breaks(TILING_COVERS)
def test_flash_v3_does_not_make_its_own_tiling(part):
    return report(flash_v3_with(Fields(), 512), part=part)


def normalised(x, epsilon=0.25):
    return (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + epsilon)


@both
@types
def test_layernorm_family(dtype, tolerance, part):
    rows, pitch, length, size = 21, 80, 70, np.dtype(dtype).itemsize
    tiling = tilings.tiling_for([3, 7, pitch, pitch], 5000, size)
    para = Fields(a_length=rows, r_length=length, r_length_with_padding=pitch)

    def body(plain, deep, by_rstd, again, mean, variance, wide_mean, rstd, x, gamma, beta, temp):
        weights, moments = (gamma, beta), (mean, variance)
        layernorm.deepnorm(deep, moments, (x, x), weights, 2.0, 0.25, tiling, temp)
        layernorm.layernorm(plain, moments, x, weights, 0.25, tiling, temp)
        options, split = (
            Fields(is_output_rstd=True),
            tilings.separate_tiling([rows, length], 5000, size),
        )
        layernorm.layernorm_rstd(
            by_rstd, (wide_mean, rstd), x, weights, 0.25, para, split, options, temp
        )
        layernorm.normalize(
            again, None, moments, x, weights, 0.25, para, Fields(is_no_beta=True), temp
        )

    x, (gamma, beta) = matrix(rows, pitch, dtype), matrix(2, pitch, dtype, seed=1)
    operands = *[x] * 4, *[out(rows, dtype)] * 2, *[out(rows)] * 2, x, gamma, beta
    got = results(body, *operands, part=part)
    x, live = x.astype(float), x[:, :length].astype(float)
    plain, deep, by_rstd, again = (each.reshape(x.shape) for each in got[:4])
    close = partial(assert_allclose, rtol=tolerance, atol=tolerance)
    close([plain, deep], [normalised(x) * gamma + beta, normalised(3 * x) * gamma + beta])
    close(by_rstd[:, :length], normalised(live) * gamma[:length] + beta[:length])
    close(again[:, :length], (normalised(x) * gamma)[:, :length])
    close(got[4:8], [x.mean(1), x.var(1), live.mean(1), (live.var(1) + 0.25) ** -0.5])


@breaks(layernorm.NO_PADDING)
@pytest.mark.parametrize(("part", "divisor"), [("910B3", 5), (NEW, 8)])
def test_layernorm_takes_padding_into_its_sums(part, divisor):
    def body(x, mean, variance, weights, temp):
        tiling = tilings.tiling_for([1, 1, 8, 5], 512, 4)
        layernorm.layernorm(x, (mean, variance), x, (weights, weights), 0, tiling, temp)

    x = F32([1, 2, 3, 4, 5, 0, 0, 0])
    found, (_, mean, variance, *_) = in_ub(body, x, out(1), out(1), x, SCRATCH, part=part)
    assert_allclose([*mean, *variance], [15 / divisor, ((x - 15 / divisor) ** 2).sum() / divisor])
    return found


@both
def test_layernorm_gradients_agree_with_differences(part):
    shape = [1, 11, 24, 24]

    def body(dx, normal, d_gamma, d_beta, dy, x, mean, variance, gamma, temp):
        tiling = tilings.gradient_tiling(shape, 5000, 4)
        layernorm.layernorm_grad((dx, normal), dy, x, (mean, variance), gamma, 0.25, tiling, temp)
        layernorm.layernorm_grad_beta(
            (d_gamma, d_beta), normal, dy, tilings.beta_tiling(shape, 500, 4), temp
        )

    x, dy, gamma = matrix(11, 24), matrix(11, 24, seed=1), matrix(1, 24, seed=2)
    got = results(body, x, x, gamma, gamma, dy, x, x.mean(axis=1), x.var(axis=1), gamma, part=part)
    slopes = [
        ((normalised(x + nudge) - normalised(x - nudge)) * gamma * dy).sum(axis=1) / 2e-6
        for nudge in np.eye(24) * 1e-6
    ]
    assert_allclose(got[0].reshape(x.shape), np.transpose(slopes), atol=2e-6)
    assert_allclose(got[2:4], [(dy * normalised(x)).sum(axis=0), dy.sum(axis=0)], atol=3e-6)


@both
@pytest.mark.parametrize("tail", [72, 40])
def test_welford_gives_the_moments_of_a_long_row(tail, part):
    x = matrix(1, 3 * 72 + tail).ravel()

    def body(mean, variance, means, squares, x, temp):
        lanes = means, squares
        for number, count in enumerate((72, 72, 72, tail), 1):
            para = Fields(rn_length=1, ab_length=72, ab_compute_length=count, n_rec=1 / number)
            welford.welford_update(lanes, lanes, x[72 * (number - 1) :], para, True, temp)
        para = Fields(
            rn_length=4, ab_length=72, head_count=4, head_count_length=tail, ab_rec=1 / 72
        )
        vars(para).update(tail_count=3, tail_count_length=72 - tail, r_rec=1 / (3 * 72 + tail))
        welford.welford_finalize((mean, variance), lanes, None, para, False, temp)

    got = results(body, out(1), out(1), out(72), out(72), x, part=part)
    assert_allclose(np.ravel(got[:2]), [x.mean(), x.var()], atol=1e-6)


@pytest.mark.parametrize("keep_rest", [False, True])
def test_welford_copies_the_other_lanes_only_when_asked(keep_rest):
    def body(means, squares, old, x, temp):
        para = Fields(rn_length=1, ab_length=16, ab_compute_length=5, n_rec=0.5)
        welford.welford_update((means, squares), (old, old), x, para, keep_rest, temp)

    means, *_ = results(body, out(16), out(16), out(16) + 1, out(16) + 3)
    assert means.tolist() == [2] * 5 + [keep_rest] * 11


@breaks(welford.LENGTHS_AGREE)
def test_welford_on_two_rows():
    return report(
        lambda x, y, temp: welford.welford_update(
            (y, y), (y, y), x, Fields(rn_length=2), True, temp
        )
    )
