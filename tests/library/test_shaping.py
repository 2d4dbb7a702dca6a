import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ascendkit import asc
from ascendkit.library.bindings import Fields
from ascendkit.library.shaping import broadcast, masking, padding, sequences, transposes
from tests.library.harness import NEW, both, matrix, out, report, results, to_fractals
from tests.support import breaks, codes, gm, run
from tests.vector.harness import F16, F32, Blank

T, FORMAT = asc.TransposeType, asc.DataFormat


def numbered(shape, dtype):
    return (np.arange(np.prod(shape)) % 101 + 1).reshape(shape).astype(dtype)


def check_broadcast(source, shape, axis, dtype, part):
    x = numbered(source, dtype)
    z = out(np.prod(shape), dtype)

    def body(z, x, temp):
        asc.TPipe()  # 3510 uses the stack even so.
        broadcast.broadcast(z, x, shape, source, axis, temp)

    got = results(body, z, x, part=part)
    assert_array_equal(got[0].reshape(shape), np.broadcast_to(x, shape))


@both
@pytest.mark.parametrize("dtype", [np.int8, F16, F32])
@pytest.mark.parametrize(
    ("source", "shape", "axis"),
    [((1, 160), (3, 160), 0), ((251, 1), (251, 32), 1), ((7, 1), (7, 13), 1), ((1,), (45,), 0)],
)
def test_broadcast(source, shape, axis, dtype, part):
    check_broadcast(source, shape, axis, dtype, part)


def test_broadcast_of_any_rank_on_3510():
    check_broadcast((3, 1, 5, 1), (3, 2, 5, 7), None, np.int64, NEW)


@breaks(broadcast.SHAPES_AGREE)
def test_broadcast_along_the_wrong_axis():
    return report(lambda z, x, temp: broadcast.broadcast(z, x, (8, 8), (8, 1), 0, temp))


@both
@pytest.mark.parametrize("dtype", [F16, np.int32])
def test_pad_and_unpad(dtype, part):
    def body(padded, marked, cut, x, temp):
        tiling = Fields(src_height=16, src_width=27, src_ori_width=27)
        padding.pad(padded, x, Fields(left_pad=2, right_pad=3, pad_value=-7), tiling, temp)
        tiling.src_width = 32
        padding.pad(marked, padded, Fields(right_pad=2, pad_value=0), tiling, temp)
        padding.unpad(cut, padded, Fields(right_pad=5), tiling)

    x = numbered((16, 27), dtype)
    padded, marked, cut, _ = results(body, *[out(512, dtype)] * 2, x, x, part=part)
    expected = np.pad(x, ((0, 0), (2, 3)), constant_values=-7)
    assert_array_equal(padded, expected.ravel())
    assert_array_equal(cut, expected[:, :27].ravel())
    expected[:, 27:29] = 0
    assert_array_equal(marked, expected.ravel())


@breaks(padding.PADS_TO_A_BLOCK)
def test_padding_past_the_block():
    tiling = Fields(src_height=8, src_width=7, src_ori_width=7)
    return report(lambda z, x, temp: padding.pad(z, x, Fields(right_pad=2), tiling, temp))


def check_transpose(kind, shape, source, expected, part):
    tiling = transposes.tiling_for(shape, 2048, source.itemsize, kind)
    z = out(expected.size, source.dtype)
    got = results(
        lambda z, x, temp: transposes.transpose(z, x, kind, tiling, temp), z, source, part=part
    )
    assert_array_equal(got[0], expected.ravel())


@both
@pytest.mark.parametrize("dtype", [F16, F32])
def test_transposes_of_heads(dtype, part):
    def padded(x):
        return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % 16)])

    whole, ragged = numbered((1, 16, 16, 32), dtype), numbered((2, 3, 32, 20), dtype)
    joined = ragged.swapaxes(1, 2).reshape(2, 32, 60)
    for kind, x, source, expected in (
        (T.TRANSPOSE_NZ2ND_0213, whole, whole, whole.swapaxes(1, 2)),
        (T.TRANSPOSE_NZ2NZ_0213, whole, whole, to_fractals(whole.swapaxes(1, 2))),
        (T.TRANSPOSE_NZ2NZ_012_WITH_N, ragged, joined, to_fractals(ragged)),
        (T.TRANSPOSE_NZ2ND_012_WITH_N, ragged, joined, padded(ragged)),
        (T.TRANSPOSE_NZ2ND_012_WITHOUT_N, ragged, ragged, padded(joined)),
        (T.TRANSPOSE_NZ2NZ_012_WITHOUT_N, ragged, ragged, to_fractals(joined)),
    ):
        check_transpose(kind, x.shape, to_fractals(source), expected, part)
    plain = numbered((32, 48), dtype)
    check_transpose(T.TRANSPOSE_ND2ND_ONLY, plain.shape, plain, plain.T, part)


@pytest.mark.parametrize("order", ["021", "102", "210"])
def test_permutations_on_3510(order):
    x = numbered((3, 7, 11), np.uint8)
    check_transpose(T[f"TRANSPOSE_ND2ND_{order}"], x.shape, x, x.transpose(*map(int, order)), NEW)


@breaks(transposes.KNOWN_REARRANGEMENT)
def test_a_permutation_on_2201():
    return report(
        lambda z, x, temp: transposes.transpose(z, x, T.TRANSPOSE_ND2ND_102, Fields(), temp)
    )


@both
@pytest.mark.parametrize("other", [FORMAT.NDC1HWC0, FORMAT.FRACTAL_Z_3D])
def test_trans_data_there_and_back(other, part):
    def body(there, back, x, temp):
        shape = 3, 19, 2, 3, 5
        transposes.trans_data(
            there, x, Fields(src_format=FORMAT.NCDHW, dst_format=other), shape, temp
        )
        transposes.trans_data(
            back, there, Fields(src_format=other, dst_format=FORMAT.NCDHW), shape, temp
        )

    x, fractal = numbered((3, 19, 2, 15), F16), other is FORMAT.FRACTAL_Z_3D
    stored = np.pad(x, ((0, 0), (0, 0), (0, 0), (0, 1)))
    split = np.pad(x, ((0, 13 * fractal), (0, 13), (0, 0), (0, 0))).reshape(-1, 2, 16, 2, 15)
    expected = split.transpose((3, 1, 4, 0, 2) if fractal else (0, 3, 1, 4, 2))
    operands = out(expected.size, F16), stored * 0, stored
    there, back, _ = results(body, *operands, scratch=Blank(1 << 16, np.uint8), part=part)
    assert_array_equal(there, expected.ravel())
    assert_array_equal(back, stored.ravel())


@both
@pytest.mark.parametrize("dtype", [F16, F32])
@pytest.mark.parametrize("spare", [0, 64])
def test_select_and_dropout(dtype, spare, part):
    def body(kept, replaced, by_bytes, by_bits, x, mask, bits, temp):
        shape = Fields(first_axis=3, src_last_axis=64, mask_last_axis=64 + spare)
        masking.select(kept, x, 5.0, mask, shape, temp, reuse_mask=False)
        masking.select(replaced, 5.0, x, mask, shape, temp, reuse_mask=False)
        masking.dropout(by_bytes, x, mask, 0.25, shape, temp)
        shape.mask_last_axis = 8 + spare // 8
        masking.dropout(by_bits, x, bits, 0.25, shape, temp)
        for each in (mask, bits):  # On 2201 a mask with spare columns is lost.
            asc.duplicate(each.reinterpret_cast(asc.int16), 0, each.get_size() // 2)

    x, mask = matrix(3, 64, dtype), matrix(3, 64 + spare, np.uint8, seed=1, low=0)
    got = results(body, *[x] * 5, mask, np.packbits(mask, bitorder="little"), part=part)
    mask = mask[:, :64]
    expected = np.where(mask, 5, x), np.where(mask, x, 5), 4 * x * mask, 4 * x * mask
    assert_array_equal(got[:4], np.reshape(expected, (4, -1)))


@breaks(masking.SOURCE_IS_THE_SHAPE)
def test_select_from_a_longer_source():
    shape = Fields(first_axis=1, src_last_axis=8, mask_last_axis=8)
    return report(lambda z, x, mask, temp: masking.select(z, x, 0.0, mask, shape, temp))


@breaks(masking.MASK_COVERS)
def test_dropout_that_keeps_nothing():
    shape = Fields(first_axis=1, src_last_axis=8, mask_last_axis=8)
    return report(lambda z, x, temp: masking.dropout(z, x, x, 0.0, shape, temp))


@both
@pytest.mark.parametrize("dtype", [np.int16, np.int32, F16, F32])
def test_arange(dtype, part):
    got = results(lambda z, _: sequences.arange(z, -7, 3, 333), out(333, dtype), part=part)
    assert_allclose(got[0], np.arange(333) * 3 - 7)


def test_fill_and_its_documented_hazard():
    def kernel(x, again):
        asc.TPipe()
        sequences.fill(gm(x), 20001, 2.5)
        if again:
            sequences.fill(gm(x)[20001:], 7, 1.0)

    x = out(20008)
    assert codes(run(kernel, x, False)) == []
    assert_array_equal(x, np.append(np.full(20001, 2.5), np.zeros(7)))
    assert any("race" in code for code in codes(run(kernel, x, True)))


def test_philox_gives_the_published_answers():
    """The known answers of Random123, for ten rounds."""

    def body(digits, ones, rows, floats, temp):
        asc.TPipe()
        key, counter = (0xA4093822, 0x299F31D0), (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344)
        sequences.philox_random(digits, key, counter, 10, 1, 4, 4)
        sequences.philox_random(ones, (0, 0), [2**32 - 1] * 4, 10, 1, 12, 12)
        sequences.philox_random(rows, (0, 0), [2**32 - 1] * 4, 10, 2, 4, 8)
        sequences.philox_random(floats, key, counter, 10, 1, 4, 4)

    digits, ones, rows, floats = results(
        body, *[out(n, np.uint32) for n in (4, 12, 8)], out(4), part=NEW
    )
    assert digits.tolist() == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]
    assert ones[4:8].tolist() == [
        0x6627E8D5,
        0xE169C58D,
        0xBC57AC4C,
        0x9B00DBD8,
    ]  # The counter wraps.
    assert_array_equal(rows, np.delete(ones, range(4, 8)))
    assert_array_equal(floats, digits % 2**23 / 2**23)


@breaks(sequences.WHOLE_COUNTERS)
def test_philox_rows_that_share_a_counter():
    return report(lambda z, _: sequences.philox_random(z, (0, 0), (0,) * 4, 7, 2, 6, 6), part=NEW)
