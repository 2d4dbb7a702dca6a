import numpy as np
import pytest
from attention import attention, reference

import ascendkit

PARTS = ["910B3", "950PR"]


def operands(*shape):
    return np.random.default_rng(shape).standard_normal((3, *shape)).astype(np.float16)


def check(q, k, v, causal, **options):
    """The weights and the result are each rounded to float16 once."""
    result = attention(q, k, v, causal=causal, **options)
    assert (result.dtype, result.shape) == (np.float16, q.shape)
    bound = 2.0**-10 * reference(q, k, np.abs(v), causal) + 1e-6
    assert (np.abs(result - reference(q, k, v, causal)) <= bound).all()
    return result


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("causal", [False, True])
def test_agrees_with_numpy_with_no_finding(part, causal):
    with ascendkit.Device(part, fail_on="warning"):
        for shape in [(1, 1, 64), (2, 65, 128), (1, 128, 64), (1, 129, 128), (2, 300, 64)]:
            check(*operands(*shape), causal, cores=4)


@pytest.mark.parametrize("part", PARTS)
def test_looking_ahead_saves_time_and_changes_no_bit(part):
    with ascendkit.Device(part, fail_on="warning") as device:
        q, k, v = operands(1, 400, 128)
        results = {check(q, k, v, True, look_ahead=n, cores=1).tobytes() for n in range(3)}
    in_turn, one_ahead, two_ahead = (launch.time_us for launch in device.launches)
    assert len(results) == 1
    assert in_turn > one_ahead > two_ahead


@pytest.mark.parametrize("sign", [1, -1])
def test_scores_far_beyond_the_range_of_exp(sign):
    """They rise along the keys, or fall. Whole numbers keep them exact."""
    q, k, v = operands(1, 260, 64)
    q[:], k[:] = 64 * sign, np.arange(260)[:, None]
    with ascendkit.Device(fail_on="warning"):
        check(q, k, v, causal=True)


def test_a_nan_in_a_query_reaches_only_its_row():
    q, k, v = operands(1, 70, 64)
    q[0, 66, 3] = np.nan
    np.testing.assert_array_equal(np.isnan(attention(q, k, v)), np.isnan(reference(q, k, v)))


@pytest.mark.parametrize("shape", [(0, 5, 64), (2, 0, 128)])
def test_an_empty_input_gives_an_empty_result(shape):
    assert attention(*operands(*shape)).shape == shape


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"k": np.ones((1, 5, 64), "e")}, ValueError, "one shape"),
        (dict.fromkeys("qkv", np.ones((4, 64), "e")), ValueError, "one shape"),
        (dict.fromkeys("qkv", np.ones((1, 4, 96), "e")), ValueError, "64 or 128"),
        ({"v": np.ones((1, 4, 64), "f")}, TypeError, "must be float16"),
        ({"look_ahead": 3}, ValueError, "look_ahead must"),
        ({"cores": 0}, ValueError, "cores must"),
    ],
)
def test_bad_arguments_are_refused_before_launch(change, error, words):
    arguments = dict.fromkeys("qkv", np.ones((1, 4, 64), "e")) | change
    with ascendkit.Device() as device, pytest.raises(error, match=words):
        attention(**arguments)
    assert device.launches == []
