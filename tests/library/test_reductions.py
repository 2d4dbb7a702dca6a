"""Reductions, running sums and sorts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ascendkit import asc
from ascendkit.library.bindings import Fields
from ascendkit.library.reduction import cumsum, reduce
from ascendkit.library.sorting import sort, topk
from tests.library.harness import NEW, both, matrix, out, report, results
from tests.support import breaks
from tests.vector.harness import F16, F32


def reduced(name, x, pattern, padded=True, **settings):
    rows, length = x.shape
    padded = padded and settings["part"] != NEW
    stored = np.pad(x, ((0, 0), (0, -length % (32 // x.itemsize) * padded)), constant_values=1)
    api = getattr(reduce, f"reduce_{name}")
    z = out(x.shape[pattern], x.dtype)

    def body(z, x, temp):
        api(z, x, (rows, length), pattern, padded, temp, True)
        asc.duplicate(x.reinterpret_cast(asc.int16), 0, x.size // 2)

    def keeping(z, x, temp):
        api(z, x, (rows, length), pattern, padded, temp)

    return results(keeping if padded else body, z, stored, **settings)[0]


@both
@pytest.mark.parametrize("name", ["max", "min", "sum", "mean", "prod"])
@pytest.mark.parametrize("shape", [(1, 5), (67, 70), (300, 3)])
def test_reduce_rows_and_columns(name, shape, part):
    rows, length = shape
    x = matrix(rows, length + -length % 8 * ((name, part) == ("prod", NEW)), low=0.9, high=1.1)
    for pattern in (0, 1):
        expected = getattr(np, name)(x.astype(float), axis=1 - pattern)
        assert_allclose(reduced(name, x, pattern, part=part), expected, 3e-6)


@pytest.mark.parametrize("dtype", [np.int8, F16, np.uint16, np.int32, np.int64])
def test_other_types_on_3510(dtype):
    x = matrix(13, 37, dtype, low=0, high=np.iinfo(dtype).max if dtype is not F16 else 9)
    for pattern in (0, 1):
        assert_array_equal(reduced("max", x, pattern, part=NEW), x.max(axis=1 - pattern))


@both
def test_any_and_all(part):
    x = (
        matrix(9, 32 if part == NEW else 5, low=0, high=1) < np.linspace(0, 1.1, 9)[:, None]
    ).astype(np.uint8)
    assert_array_equal(reduced("any", x, 0, part=part), x.any(axis=1))
    assert_array_equal(reduced("all", x, 0, part=part), x.all(axis=1))


@both
@pytest.mark.parametrize(("dtype", "tolerance"), [(F16, 1e-3), (F32, 1e-6)])
def test_sum_mean_and_cumsum(dtype, tolerance, part):
    def body(sums, means, across, down, last, x, temp):
        shape = Fields(outter=13, inner=80, n=75)
        reduce.row_sums(sums, x, shape, temp)
        reduce.row_means(means, x, shape, temp, 4)
        cumsum.cumsum(across, None, x, shape, Fields(is_last_axis=True), temp)
        cumsum.cumsum(down, last, x, shape, Fields(output_last_row=True), temp)

    x = matrix(13, 80, dtype, low=0)
    got = results(body, *[out(13, dtype)] * 2, x, x, x[0], x, part=part)
    x = x.astype(float)
    expected = x[:, :75].sum(1), x[:, :75].mean(1), x.cumsum(1), x.cumsum(0), x.sum(0)
    for each, wanted in zip(got, expected, strict=False):
        assert_allclose(each, wanted.ravel(), tolerance)


@both
@pytest.mark.parametrize("dtype", [F16, F32])
@pytest.mark.parametrize(("runs", "full"), [(1, True), (3, False), (5, True), (23, True)])
def test_concat_sort_and_extract(dtype, runs, full, part):
    def body(values, indices, records, x, numbers, temp):
        scores = asc.LocalTensor(x.dtype)
        asc.adv.concat(scores, x, temp, runs)
        asc.sort(records, scores, numbers, temp.reinterpret_cast(x.dtype), runs, full)
        asc.adv.extract(values, indices, records, runs)

    x, numbers = matrix(runs, 32, dtype).round(1), np.arange(runs * 32, dtype=np.uint32)
    records = out(runs * 256 // x.itemsize, dtype)
    values, indices, *_ = results(body, x, np.tile(numbers, 2), records, x, numbers, part=part)
    indices = indices[: runs * 32]
    lists = x.reshape(1, -1) if full else x
    order = np.argsort(-lists, kind="stable") + numbers.reshape(lists.shape)[:, :1]
    assert_array_equal(indices, order.ravel())
    assert_array_equal(values, x.ravel()[indices])


@pytest.mark.parametrize("dtype", [np.int8, F16, F32])
def test_sort_of_plain_values(dtype):
    x = matrix(1, 171, dtype, low=-99, high=99).ravel()

    def body(values, indices, x, temp):
        sort.sort_values(values, indices, x, None, 171, Fields(), temp)

    values, indices, _ = results(body, x, out(171, np.uint32), x, part=NEW)
    assert_array_equal(indices, np.argsort(x, kind="stable"))
    assert_array_equal(values, np.sort(x))


@both
@pytest.mark.parametrize(
    ("dtype", "inner", "n", "mode", "largest"),
    [(F32, 160, 131, 0, True), (F16, 64, 64, 0, False), (F16, 32, 20, 1, True)],
)
def test_topk(dtype, inner, n, mode, largest, part):
    rows, k, x = 3, 5, matrix(3, inner, dtype).round(1)
    pitches = (k, k) if mode else (32 // x.itemsize, 8)

    def body(values, indices, x, finished, temp):
        tiling = topk.tiling_for(inner, rows, k, x.dtype.itemsize, False, mode, largest)
        shape = Fields(outter=rows, inner=inner, n=n)
        finished = None if mode else finished
        topk.topk(values, indices, x, None, finished, k, tiling, shape, largest, mode, temp)

    outputs = out(rows * pitches[0], dtype), out(rows * pitches[1], np.int32)
    values, indices, *_ = results(body, *outputs, x, np.int8([0, 1, 0]), part=part)
    order = np.argsort(-x if largest else x, kind="stable")[:, :k]  # The padding takes part.
    assert_array_equal(values.reshape(rows, -1)[:, :k], np.take_along_axis(x, order, 1))
    if not mode:
        order[1] = n
    assert_array_equal(indices.reshape(rows, -1)[:, :k], order)


@breaks(topk.TOPK_SHAPE)
def test_topk_of_more_than_there_are():
    shape = Fields(outter=1, inner=32, n=8)
    return report(
        lambda z, x, temp: topk.topk(z, z, x, None, None, 9, Fields(), shape, True, 0, temp)
    )
