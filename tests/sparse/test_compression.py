import itertools

import ml_dtypes
import numpy as np
import pytest

from ascendkit.sparse import Compressed, compress, expand, prune

DTYPES = [np.int8, np.uint8, np.int64, np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


def column(*values, dtype=np.int8):
    return np.array(values, dtype)[:, None]


def packed(values, index_byte, k=4):
    indices = np.zeros((1, 16, 8), np.uint8)
    indices[0, 0, 0] = index_byte
    return Compressed(column(*values), indices, (k, 1))


def test_the_example_of_the_api_reference():
    # The indices 1 2 0 1 read 1 0 2 1 from the byte's high bits to its low ones.
    compressed = compress(column(0, 5, 0, 6, 7, 0, 8, 0))
    assert compressed.values.ravel().tolist() == [5, 6, 7, 8]
    assert compressed.indices[0, 0, 0] == 0b01_00_10_01


@pytest.mark.parametrize(("first", "second"), list(itertools.combinations(range(4), 2)))
def test_indices_lie_in_zn_fractals(first, second):
    dense = np.zeros((130, 20), np.int8)
    dense[[76 + first, 76 + second], 17] = 1, 2
    indices = compress(dense).indices
    assert indices.shape == (3, 32, 8)
    # Rows 76 to 79 are the fourth group of the second fractal, in the high half of byte 1.
    assert indices[1, 17, 1] == (first | (second - 1) << 2) << 4
    indices[1, 17, 1] = 0
    assert not indices.any()


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_matrices_against_a_loop(dtype):
    random = np.random.default_rng(DTYPES.index(dtype))
    for k, n in [(0, 3), (3, 0), (1, 1), (2, 9), *random.integers(1, (140, 20), (6, 2))]:
        dense = (random.integers(-128, 128, (k, n)) * (random.random((k, n)) < 0.6)).astype(dtype)
        dense.flags.writeable = False
        expected = np.zeros_like(dense)
        for top, j in itertools.product(range(0, k, 4), range(n)):
            rows = sorted(range(top, min(top + 4, k)), key=lambda i: -abs(float(dense[i, j])))
            expected[rows[:2], j] = dense[rows[:2], j]
        np.testing.assert_array_equal(prune(dense), expected, strict=True)
        np.testing.assert_array_equal(expand(compress(expected)), expected, strict=True)


def test_prune_keeps_the_most_negative_integer_and_nan():
    assert prune(column(1, 127, -128, 2)).ravel().tolist() == [0, 127, -128, 0]
    pruned = prune(column(1, 2, np.inf, np.nan, dtype=np.float16))
    np.testing.assert_array_equal(expand(compress(pruned)).ravel(), [0, 0, np.inf, np.nan])


def test_the_first_bad_group_is_named():
    dense = np.zeros((11, 6), np.float32)
    dense[8:, 1] = dense[4:7, 5] = dense[5:8, 3] = 1
    with pytest.raises(ValueError, match=r"^group 1 of column 3 \(rows 4 to 7\) has more than two"):
        compress(dense)
    with pytest.raises(ValueError, match=r"^group 0 of column 1 \(rows 0 to 2\)"):
        compress(dense[8:])


def test_sizes():
    assert compress(np.zeros((64, 16), np.int8)).nbytes == 512 + 128


@pytest.mark.parametrize(("index_byte", "place"), [(0b00_01, 1), (0b00_10, 2)])
def test_the_vendors_indices_for_a_lone_value(index_byte, place):
    assert expand(packed((9, 0), index_byte)).ravel().tolist() == [
        9 * (i == place) for i in range(4)
    ]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: prune(np.zeros(4)), ValueError, "two dimensions"),
        (lambda: compress([["a"]]), TypeError, "integers or real numbers"),
        (lambda: expand(np.zeros((4, 4))), TypeError, "what compress returns"),
        (lambda: packed((1, 2), 0b00_11), ValueError, "index of 3"),
        (lambda: packed((1, 2), 0b11_00), ValueError, "index of 3"),
        (lambda: packed((1, 2), 0b00_01), ValueError, "two values in one place"),
        (lambda: packed((0, 0, 1, 2), 0b0100_0000, k=6), ValueError, "group 1 .* below the last"),
        (lambda: packed((1, 2), 0, k=8), ValueError, r"values of shape \(4, 1\)"),
        (
            lambda: Compressed(column(1, 2), np.zeros(8, "B"), (4, 1)),
            ValueError,
            "indices of shape",
        ),
        (lambda: Compressed(column(1, 2), np.zeros((1, 16, 8)), (4, 1)), TypeError, "uint8"),
        (lambda: Compressed(column(1, 2), np.zeros(8, "B"), (4,)), ValueError, "shape must be"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()
