import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from ascendkit import asc
from ascendkit.library.expressions import Kind, record
from ascendkit.library.mathematics import activations, formulas, functions, logic
from ascendkit.library.rounds import Shape
from tests.library.harness import NEW, both, out, report, results
from tests.support import breaks
from tests.vector.harness import F16, F32, Blank, random

REFERENCES = {
    **{name: getattr(np, name) for name in ("ceil", "floor", "trunc", "round", "sign", "log")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{"a" + name: getattr(np, "arc" + name) for name in ("sin", "cos", "tan")},
    **{"a" + name: getattr(np, "arc" + name) for name in ("sinh", "cosh", "tanh")},
    "log2": np.log2,
    "log10": np.log10,
    "erf": special.erf,
    "erfc": special.erfc,
    "frac": lambda x: np.modf(x)[0],
}
EDGES = [0, 1, -1, 0.5, 1.5, -2.5, 0.25, 0.2499, 1.001, 0.999, 1e-6, -1e-20, 12, -88, 3000, np.nan]
X = np.concatenate([EDGES, random(200, low=-1, high=1), random(200, seed=1)]).astype(F32)


def applied(function, x, **settings):
    return results(lambda z, x, temp: function(z, x, len_of(x), temp), x, x, **settings)[0]


def len_of(tensor):
    return int(tensor.get_size())


@pytest.mark.parametrize("name", REFERENCES)
def test_functions_agree_with_numpy_and_scipy(name):
    x = X[~np.isnan(X)] if name == "sign" else X
    if name in ("atan", "tanh", "erf", "erfc"):
        x = np.append(x, F32([1e30, -1e30, np.inf, -np.inf]))
    with np.errstate(all="ignore"):
        expected = REFERENCES[name](x.astype(float)).astype(F32)
    got = applied(getattr(functions, name), x)
    assert_allclose(got, expected, rtol=1e-5 if name == "erfc" else 1e-6, atol=1e-37)


@both
def test_gamma_functions(part):
    x = np.append(random(301), F32([1, 2, 0, -1, 1e-3, 1e20, np.inf, np.nan]))
    assert_allclose(applied(asc.adv.lgamma, x, part=part), special.gammaln(x), 2e-6, 5e-6)
    assert_allclose(applied(asc.adv.digamma, x, part=part), special.digamma(x), 1e-5, 5e-6)


@both
@pytest.mark.parametrize("temp_bytes", [1024, 16384])
def test_half_precision_in_pieces(temp_bytes, part):
    x = random(1008, F16)
    got = applied(asc.adv.tanh, x, scratch=Blank(temp_bytes, np.uint8), part=part)
    assert_allclose(got, np.tanh(x.astype(float)), rtol=1e-3)


def test_a_slot_is_used_again_only_after_its_last_reader():
    kind = Kind(asc.float32, Shape.FULL)
    program = record(formulas.acosh, (kind,), True, kind)
    holder = {}
    for step in program.steps:
        made = [each for each in step.operands if any(each is other for other in program.steps)]
        assert all(holder[program.slots[each]] is each for each in made)
        holder[program.slots[step]] = step
    assert len(holder) < len(program.steps) / 4


def test_power_follows_c():
    base = F32([2, -2, -2, -2, 0, 0, 0, 9, np.nan, 0.5, 1, 7, -3, 10, 10, 3])
    exponent = F32([3, 3, 2, 0.5, 0, 2, -1, 0.5, 0, -2, 50, 1, -3, 10, -10, 1.5])
    with np.errstate(all="ignore"):
        expected = base.astype(float) ** exponent
    got = results(lambda z, x, y, temp: asc.adv.power(z, x, y, 16, temp), base, base, exponent)
    assert_allclose(got[0], expected, rtol=3e-6)


def test_power_of_special_values():
    special_values = F32([0, 1, -1, 2, -2, 0.5, np.inf, -np.inf, np.nan, 3])
    base, exponent = special_values.repeat(10), np.tile(special_values, 10)
    with np.errstate(all="ignore"):
        expected = base.astype(float) ** exponent
    got = results(lambda z, x, y, temp: asc.adv.power(z, x, y, 100, temp), base, base, exponent)
    assert_allclose(got[0], expected, rtol=3e-6)


@pytest.mark.parametrize("degree", [1, 3])
def test_exp_is_only_as_exact_as_its_series(degree):
    x = random(75)
    got = results(lambda z, x, temp: asc.adv.exp(z, x, 75, degree, temp), x, x)[0]
    series = sum((x % 1) ** n / special.factorial(n) for n in range(degree + 1))
    assert_allclose(got, np.exp(np.floor(x)) * series, rtol=1e-6)


@breaks(functions.MODERATE_SIZE)
def test_the_sine_of_a_huge_angle():
    return report(lambda z, x, temp: asc.adv.sin(z, x, 3, temp), out(3), F32([1, 65504, -7e4]))


def test_power_of_integers():
    base, exponent = np.int32([[3, -2, 0, 7, 1, -1, -1, 5], [19, 5, 0, 1, -4, -3, -2, -1]])
    got = results(lambda z, x, y, temp: asc.adv.power(z, x, y, 8, temp), base, base, exponent)
    assert got[0].tolist() == [3**19, -32, 1, 7, 1, -1, 1, 0]


@both
def test_exp_axpy_fmod_and_xor(part):
    def body(z, rest, x, y, temp):
        asc.adv.exp(z, x, 75, 10, temp)
        asc.adv.axpy(z, x, 2.0, 75, temp)
        functions.fmod(rest, x, y, 75, temp)

    x, y = random(75), random(75, seed=1, low=0.5, high=3)
    z, rest, *_ = results(body, x, x, x, y, part=part)
    assert_allclose(z, np.exp(x) + 2 * x, rtol=1e-6, atol=1e-6)
    assert_allclose(rest, np.fmod(x, y), atol=1e-6)
    a, b = (random(400, np.int16, seed, -30000, 30000) for seed in (1, 2))
    got = results(lambda z, a, b, temp: asc.adv.xor(z, a, b, 400, temp), a, a, b, part=part)
    assert_array_equal(got[0], a ^ b)


def test_functions_that_only_3510_has():
    def body(length, fused, whole, sine, cosine, x, y, temp):
        functions.hypot(length, x, y, 77)
        functions.fma(fused, x, y, x, 77)
        functions.rint(whole, x, 77)
        functions.sin_cos(sine, cosine, y, 77, temp)

    x, y = np.append(random(74), F32([1e30, np.inf, 0])), np.append(random(75, seed=1), F32([2, 0]))
    got = results(body, *[x] * 6, y, part=NEW)
    wide = x.astype(float)
    for each, expected in zip(
        got, (np.hypot(wide, y), wide * y + x, np.rint(x), np.sin(y), np.cos(y)), strict=False
    ):
        assert_allclose(each, expected, rtol=1e-6)


def gelu(x):
    return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


@both
@pytest.mark.parametrize(("dtype", "tolerance"), [(F16, 1e-3), (F32, 1e-5)])
def test_activations(dtype, tolerance, part):
    n = 203
    x, y = random(n, dtype), random(n, dtype, seed=1)
    a, b = x.astype(float), y.astype(float)
    cases = [
        (lambda z, x, y, t: activations.sigmoid(z, x, n, t), special.expit(a)),
        (lambda z, x, y, t: activations.silu(z, x, n), a * special.expit(a)),
        (lambda z, x, y, t: activations.swish(z, x, n, 0.5), a * special.expit(a / 2)),
        (lambda z, x, y, t: activations.gelu(z, x, n, t), gelu(a)),
        (lambda z, x, y, t: activations.faster_gelu(z, x, n, t), a * special.expit(1.702 * a)),
        (lambda z, x, y, t: activations.geglu(z, x, y, n, t), a * gelu(b)),
        (lambda z, x, y, t: activations.swiglu(z, x, y, 2.0, n, t), a * b * special.expit(2 * b)),
        (lambda z, x, y, t: activations.reglu(z, x, y, n, t), a * b.clip(0)),
        (lambda z, x, y, t: logic.clamp_min(z, x, 1.5, n, t), a.clip(1.5)),
        (lambda z, x, y, t: logic.clamp_max(z, x, 1.5, n, t), a.clip(max=1.5)),
    ]

    def body(x, y, *rest):
        for (call, _), z in zip(cases, rest, strict=False):
            call(z, x, y, rest[-1])
        activations.faster_gelu_v2(x, x, n, rest[-1])

    parabola, _, *got = results(body, x, y, *[x] * len(cases), part=part)
    for each, (_, expected) in zip(got, cases, strict=False):
        assert_allclose(each, expected, tolerance, atol=1e-7)
    assert_allclose(parabola, a * special.ndtr(a), atol=0.025)


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64])
def test_bitwise_logic_and_clamp(dtype):
    def body(x, y, *rest):
        for api, z in zip(
            (logic.bitwise_and, logic.bitwise_or, logic.bitwise_xor), rest, strict=False
        ):
            api(z, x, y, count=71)
        logic.bitwise_not(rest[3], x, count=71)
        logic.clamp(rest[4], x, 20, y, 71)

    x, y = (random(71, dtype, seed, 0, 120) for seed in (1, 2))
    got = results(body, x, y, *[x] * 5, part=NEW)[2:]
    assert_array_equal(got, [x & y, x | y, x ^ y, ~x, np.minimum(np.maximum(x, 20), y)])


@pytest.mark.parametrize("dtype", [np.uint8, F16, np.int32])
def test_logical_operations_and_where(dtype):
    def body(x, y, chosen, *flags):
        for api, z in zip(
            (logic.logical_and, logic.logical_or, logic.logical_xor), flags, strict=False
        ):
            api(z, x, y, count=71)
        logic.logical_not(flags[3], x, count=71)
        logic.logical_ands(flags[4], x, 3, count=71, single=1)
        logic.logical_ors(flags[5], y, x, count=71, single=0)
        logic.where(chosen, 9, y, flags[2], 71)

    x, y = (random(71, np.int8, seed, 0, 3).astype(dtype) for seed in (1, 2))
    _, _, chosen, *flags = results(body, x, y, x, *[out(71, np.int8)] * 6, part=NEW)
    a, b = x != 0, y != 0
    assert_array_equal(flags, [a & b, a | b, a ^ b, ~a, a, a | b[0]])
    assert_array_equal(chosen, np.where(a ^ b, 9, y))


@pytest.mark.parametrize("dtype", [F16, F32])
def test_tests_for_special_values(dtype):
    def body(x, nan, inf, finite, temp):
        logic.is_nan(nan, x, count=6)
        logic.is_inf(inf, x, count=6)
        logic.is_finite(finite, x, count=6)

    x = F32([0, -1, np.inf, -np.inf, np.nan, 60000])
    _, *got = results(body, x.astype(dtype), out(6, np.int8), out(6), out(6, np.int8), part=NEW)
    assert_array_equal(got, [np.isnan(x), np.isinf(x), np.isfinite(x)])


@breaks(activations.NOT_IN_PLACE)
def test_silu_in_place():
    return report(lambda x, temp: activations.silu(x, x, 64))
