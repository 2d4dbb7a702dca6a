"""Elementary functions in terms of the basic instructions, to about float32's precision."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from ascendkit.isa.enums import CMPMODE, RoundMode
from ascendkit.isa.vector import arithmetic
from ascendkit.library.expressions import Lanes

# Below this, the closed forms of odd functions cancel, and their series take over.
_SMALL = 0.25
_TERMS = range(7)
_SIN = [(-1) ** k / math.factorial(2 * k + 1) for k in _TERMS]
_SINH = [abs(coefficient) for coefficient in _SIN]
_ATAN = [(-1) ** k / (2 * k + 1) for k in _TERMS]
_ATANH = [abs(coefficient) for coefficient in _ATAN]
_ASINH = [math.comb(2 * k, k) / 4**k * _ATAN[k] for k in _TERMS]
_ERF = [2 / math.sqrt(math.pi) / math.factorial(k) * _ATAN[k] for k in _TERMS]
# The asymptotic series of the gamma functions converge once this has been added.
_SHIFT = 4
_STIRLING = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680]
_DIGAMMA = [1 / 12, -1 / 120, 1 / 252, -1 / 240]


def _pieces_of_pi() -> list[float]:
    """Parts that sum to pi. All but the last are short, so that their multiples are exact."""
    pieces: list[float] = []
    for bits in (6, 14, 22):
        pieces.append(math.floor((math.pi - sum(pieces)) * 2**bits) / 2**bits)
    return [*pieces, math.pi - sum(pieces)]


@cache
def _scaled_erfc() -> list[float]:
    """The polynomial p in t = 1 / (1 + x / 2) for which erfc(x) = t p(t - 1/2) exp(-x²)."""

    def exact(shifted: float) -> float:
        x = 2 / (shifted + 0.5) - 2
        return math.erfc(x) * math.exp(x * x) / (shifted + 0.5)

    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(exact), 10, domain=(-0.36, 0.5))
    return list(fit.convert(kind=np.polynomial.Polynomial).coef)


def exp(x: Lanes) -> Lanes:
    return x.apply(arithmetic.exp)


def exp_by_series(x: Lanes, degree: int) -> Lanes:
    whole = floor(x)
    part, series = x - whole, x.filled(1)
    for term in range(degree, 0, -1):
        series = series * part * (1 / term) + 1
    return exp(whole) * series


def log(x: Lanes) -> Lanes:
    return x.apply(arithmetic.ln)


def sqrt(x: Lanes) -> Lanes:
    return x.apply(arithmetic.sqrt)


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    total = x * coefficients[-1]
    for coefficient in coefficients[-2:0:-1]:
        total = (total + coefficient) * x
    return total + coefficients[0]


def _odd_series(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    return _polynomial(x * x, coefficients) * x


def _with_sign_of(x: Lanes, magnitude: Lanes) -> Lanes:
    return (x < 0).choose(-magnitude, magnitude)


def _odd(x: Lanes, series: Sequence[float], magnitude: Lanes) -> Lanes:
    return (abs(x) < _SMALL).choose(_odd_series(x, series), _with_sign_of(x, magnitude))


def _alternating(whole: Lanes) -> Lanes:
    """1 for an even number and -1 for an odd one."""
    return 1 - 2 * (whole - 2 * floor(whole * 0.5))


def _sine_from(x: Lanes, half_turns: Lanes) -> Lanes:
    for piece in _pieces_of_pi():
        x = x - half_turns * piece
    return _odd_series(x, _SIN)


def floor(x: Lanes) -> Lanes:
    return x.rounded(RoundMode.CAST_FLOOR)


def ceil(x: Lanes) -> Lanes:
    return x.rounded(RoundMode.CAST_CEIL)


def round(x: Lanes) -> Lanes:
    return x.rounded(RoundMode.CAST_RINT)


def trunc(x: Lanes) -> Lanes:
    return x.rounded(RoundMode.CAST_TRUNC)


def frac(x: Lanes) -> Lanes:
    return x - trunc(x)


def sign(x: Lanes) -> Lanes:
    return _with_sign_of(x, (abs(x) > 0).choose(x.filled(1), 0))


def sin(x: Lanes) -> Lanes:
    nearest = round(x * (1 / math.pi))
    return _sine_from(x, nearest) * _alternating(nearest)


def cos(x: Lanes) -> Lanes:
    below = floor(x * (1 / math.pi))
    return _sine_from(x, below + 0.5) * -_alternating(below)


def tan(x: Lanes) -> Lanes:
    return sin(x) / cos(x)


def atan(x: Lanes) -> Lanes:
    size = abs(x)
    tangent = size.at_most(1 / size)
    for _ in range(2):  # Each halves the angle.
        tangent = tangent / (1 + sqrt(1 + tangent * tangent))
    angle = 4 * _odd_series(tangent, _ATAN)
    return _with_sign_of(x, (size > 1).choose(math.pi / 2 - angle, angle))


def asin(x: Lanes) -> Lanes:
    return atan(x / sqrt((1 - x) * (1 + x)))


def acos(x: Lanes) -> Lanes:
    return 2 * atan(sqrt((1 - x) / (1 + x)))


def _half_exp(x: Lanes) -> Lanes:
    """e^|x| / 2, without overflowing before the result does."""
    root = exp(abs(x) * 0.5)
    return root * 0.5 * root


def sinh(x: Lanes) -> Lanes:
    half = _half_exp(x)
    return _odd(x, _SINH, half - 0.25 / half)


def cosh(x: Lanes) -> Lanes:
    half = _half_exp(x)
    return half + 0.25 / half


def tanh(x: Lanes) -> Lanes:
    bounded = x.at_most(20).at_least(-20)
    return sinh(bounded) / cosh(bounded)


def _log_of_sum(size: Lanes, root: Lanes) -> Lanes:
    """ln(size + root), where a large `size` equals its `root` but their squares overflow."""
    return (size > 1e9).choose(log(size) + math.log(2), log(size + root))


def asinh(x: Lanes) -> Lanes:
    return _odd(x, _ASINH, _log_of_sum(abs(x), sqrt(x * x + 1)))


def acosh(x: Lanes) -> Lanes:
    sine = sqrt(x - 1) * sqrt(x + 1)
    return (sine < 1).choose(asinh(sine), _log_of_sum(x, sine))


def atanh(x: Lanes) -> Lanes:
    size = abs(x)
    return _odd(x, _ATANH, 0.5 * log((1 + size) / (1 - size)))


def _tail(x: Lanes) -> Lanes:
    """erfc(|x|)."""
    t = 1 / (1 + abs(x) * 0.5)
    return _polynomial(t - 0.5, _scaled_erfc()) * t * exp(-x * x)


def erf(x: Lanes) -> Lanes:
    return _odd(x, _ERF, 1 - _tail(x))


def erfc(x: Lanes) -> Lanes:
    tail = _tail(x)
    return (x < 0).choose(2 - tail, tail)


def power(base: Lanes, exponent: Lanes) -> Lanes:
    """With the special cases of C's `pow`."""
    size = abs(base).test(CMPMODE.NE, 1).choose(exp(exponent * log(abs(base))), 1)
    # Every float beyond this is even, and infinity counts as such.
    bounded = exponent.at_most(2**24).at_least(-(2**24))
    fractional = base.test(CMPMODE.EQ, -math.inf).choose(size, math.nan)
    signed = frac(bounded).test(CMPMODE.EQ, 0).choose(size * _alternating(bounded), fractional)
    return exponent.test(CMPMODE.NE, 0).choose((base < 0).choose(signed, size), 1)


def integer_power(base: Lanes, exponent: Lanes) -> Lanes:
    """By repeated squaring. A negative exponent gives 0, unless the base is 1 or -1."""
    small = base.at_most(2).at_least(-2)
    distance = small * small - 1
    result = 1 + (exponent >> 31) * (distance * distance).at_most(1)
    for _ in range(31):
        rest = exponent >> 1
        result = result * (1 + (exponent - rest * 2) * (base - 1))
        base, exponent = base * base, rest
    return result


def log2(x: Lanes) -> Lanes:
    return log(x) * (1 / math.log(2))


def log10(x: Lanes) -> Lanes:
    return log(x) * (1 / math.log(10))


def fmod(x: Lanes, y: Lanes) -> Lanes:
    return x.plus_product(-trunc(x / y), y)


def hypot(x: Lanes, y: Lanes) -> Lanes:
    x, y = abs(x), abs(y)
    larger = x.at_least(y)
    ratio = x.at_most(y) / larger
    result = larger.test(CMPMODE.NE, 0).choose(larger * sqrt(1 + ratio * ratio), 0)
    for side in (x, y):  # An infinite side wins over NaN.
        result = side.test(CMPMODE.NE, math.inf).choose(result, math.inf)
    return result


def _reflected(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """`x` or `1 - x`, whichever is positive; that plus `_SHIFT`; and x's angle from a pole."""
    positive = (x < 0).choose(1 - x, x)
    return positive, positive + _SHIFT, (x - round(x)) * math.pi


def lgamma(x: Lanes) -> Lanes:
    positive, far, angle = _reflected(x)
    product = ratio = positive / far
    for _ in range(1, _SHIFT):
        ratio = ratio + 1 / far
        product = product * ratio
    series = _odd_series(1 / far, _STIRLING) + 0.5 * math.log(2 * math.pi)
    value = (positive - 0.5) * log(far) - far + series - log(product)
    value = (x < 0).choose(math.log(math.pi) - log(abs(_odd_series(angle, _SIN))) - value, value)
    return abs(x).test(CMPMODE.NE, math.inf).choose(value, math.inf)


def digamma(x: Lanes) -> Lanes:
    positive, far, angle = _reflected(x)
    inverse = 1 / far
    value = log(far) - inverse * (0.5 + _odd_series(inverse, _DIGAMMA))
    for step in range(_SHIFT):
        value = value - 1 / (positive + step if step else positive)
    beside_pole = angle.test(CMPMODE.NE, 0).choose(value - math.pi / tan(angle), math.nan)
    return (x < 0).choose(beside_pole, value)
