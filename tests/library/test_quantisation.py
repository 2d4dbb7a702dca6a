import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

from ascendkit import asc
from ascendkit.library.bindings import Fields
from ascendkit.library.quantisation import dequant, quant
from tests.library.harness import NEW, both, matrix, out, report, results
from tests.support import breaks
from tests.vector.harness import F16, F32, Blank


@both
@pytest.mark.parametrize("dtype", [F16, F32])
def test_quant_rounds_and_saturates(dtype, part):
    def body(plain, by_column, x, scales, temp):
        asc.adv.quant(plain, x, 2.0, 1.0, temp_buffer=temp)
        asc.adv.quant(by_column, x, scales, scales, temp_buffer=temp)
        asc.duplicate(scales, 0, 32)  # On 2201 float32 scales are lost.

    x, scales = (np.arange(-320, 320) / 4).astype(dtype), (np.arange(32) % 3).astype(dtype)
    got = results(
        body, *[out(640, np.int8)] * 2, x, scales, scratch=Blank(512, np.uint8), part=part
    )
    assert_array_equal(got[0], np.rint(x * 2 + 1).clip(-128, 127))
    assert_array_equal(got[1], np.rint((x + 1) * np.tile(scales, 20)).clip(-128, 127))


@both
@pytest.mark.parametrize(
    ("dtype", "pitch", "length", "packed"),
    [(F32, 72, 72, False), (F32, 24, 19, False), (F16, 24, 19, True), (bfloat16, 32, 32, False)],
)
def test_dequant(dtype, pitch, length, packed, part):
    x, scale = matrix(5, pitch, np.int32, low=-999, high=999), matrix(1, pitch).ravel()
    params, stored = Fields(m=5, n=pitch, cal_count=length), scale.view(np.uint32).astype(np.uint64)
    z = out(5 * (pitch + -pitch % (32 // np.dtype(dtype).itemsize)), dtype)
    got = results(
        lambda z, x, s, temp: dequant.dequant(z, x, s, params, temp),
        z,
        x,
        stored if packed else scale,
        part=part,
    )
    assert_array_equal(
        got[0].reshape(5, -1)[:, :length], (x.astype(F32) * scale).astype(dtype)[:, :length]
    )


@both
@pytest.mark.parametrize(("dtype", "tolerance"), [(F16, 2e-3), (bfloat16, 8e-3)])
@pytest.mark.parametrize(("transposed", "groups"), [(False, 1), (False, 2), (True, 1), (True, 2)])
def test_antiquant(dtype, tolerance, transposed, groups, part):
    x = matrix(32, 64, np.int8, low=-99, high=99)
    scale, offset = (matrix(groups, 64, dtype, seed) for seed in (1, 2))
    offset *= groups == 1
    expected = (x + offset.astype(float).repeat(32 // groups, 0)) * scale.astype(float).repeat(
        32 // groups, 0
    )
    shapes = Fields(scale_width=groups, scale_height=groups)

    def body(z, x, scale, offset, temp):
        if groups > 1:  # Only the slow sequences take groups.
            offset, temp = None, temp[temp.size - 32 :] if dtype is F16 else temp
        dequant.antiquant(z, x, scale, offset, 32, shapes, transposed, temp)

    turned = [each.T if transposed else each for each in (expected, x, scale, offset)]
    got = results(body, out(x.size, dtype), *turned[1:], part=part)[0]
    assert_allclose(got.astype(float), turned[0].ravel(), tolerance)


@pytest.mark.parametrize(
    ("policy", "k_dim", "tile"),
    [(0, 1, (5, 96)), (1, 1, (5, 1)), (2, 1, (1, 96)), (3, 1, (1, 64)), (3, 0, (2, 1))],
)
def test_every_policy_on_3510(policy, k_dim, tile):
    x = matrix(5, 96, np.int8, low=-99, high=99)
    scale, offset = (matrix(-(-5 // tile[0]), -(-96 // tile[1]), seed=seed) for seed in (1, 2))
    params = Fields(m=5, n=96, group_size=max(tile))
    options = Fields(
        policy=policy, has_offset=True, k_dim=k_dim, round_mode=asc.RoundMode.CAST_FLOOR
    )

    def body(narrowed, products, weights, floats, words, x, scale, offset, temp):
        quant.quantize(narrowed, floats, scale, offset, params, options)
        dequant.dequantize(products, words, scale, params, Fields(policy=policy, k_dim=k_dim))
        dequant.antiquantize(weights, x, scale, offset, params, options)

    got = results(body, x, *[x.astype(F32)] * 3, x.astype(np.int32), x, scale, offset, part=NEW)
    scale, offset = (
        each.repeat(tile[0], 0).repeat(tile[1], 1)[:5, :96] for each in (scale, offset)
    )
    expected = np.floor(x * scale + offset).clip(-128, 127), x * scale, (x + offset) * scale
    assert_array_equal(got[:3], np.reshape(expected, (3, -1)))


@breaks(quant.WHOLE_GROUPS)
def test_scales_that_do_not_divide_the_count():
    return report(
        lambda z, x, temp: asc.adv.quant(z.reinterpret_cast(asc.int8), x, x, 0.0, 96, temp)
    )
