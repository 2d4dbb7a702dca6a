"""Run-time scalars, with the device's arithmetic instead of Python's.

The leftmost run-time operand decides the type of an operation. Integers wrap, and their
division and remainder truncate towards zero. Constants keep Python's rules.
"""

import math
import operator
from collections.abc import Callable
from ctypes import c_float
from typing import Any, NoReturn, SupportsFloat, overload

import numpy as np

from ascendkit.hardware.sizes import ceil_div
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import DataType, data_type, float32, from_numpy, int1, int32
from ascendkit.machine.core import RUNNING_CORE

Number = int | float
_Binary = Callable[["Scalar", SupportsFloat], "Scalar"]
_new = object.__new__
_NUMBERS = (int, float, np.generic)
_MOST_SHARED = 4096
_FAR = 1 << 100
"""Where an exact value stops growing, as a generator's state would for ever."""
_GROWING = frozenset({"+", "-", "*", "<<"})
"""Any other operator, as in a hash, makes a value that has wrapped an honest one again."""
NOT_COMPUTED = "<not computed>"

NO_WRAP = Rule(
    "An offset or a count must not come from arithmetic that overflows its type",
    consequence="It wraps around, so other bytes are touched",
    fix="cast the first factor to int64",
    code="out-of-bounds",
    severity="warning",
)


def convert(value: Any, dtype: DataType) -> Number:
    """The value that `value` has after a C cast to `dtype`."""
    if type(value) is float and dtype is float32:
        return c_float(value).value  # A few times as fast as NumPy's.
    if isinstance(value, Scalar):
        if value.dtype is dtype:
            return value.value  # type: ignore[no-any-return]
        value = value.value
    elif not isinstance(value, _NUMBERS):
        raise TypeError(f"the value must be a number, not {type(value).__name__}")
    if not dtype.integral:
        return float(dtype.numpy.type(value))
    if dtype is int1:
        return int(bool(value))
    if not isinstance(value, int) and not math.isfinite(value):
        return 0 if math.isnan(value) else dtype.high if value > 0 else dtype.low
    return (int(value) - dtype.low) % (1 << dtype.bitwidth) + dtype.low


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise ZeroDivisionError("integer division by zero, which is undefined on the device")
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def _remainder(left: int, right: int) -> int:
    return left - _divide(left, right) * right


def _float_divide(left: float, right: float) -> float:
    return float(np.float64(left) / right)


def _shift_left(value: int, count: int) -> int:
    return value << min(count, 64)


def _exact(value: Any, dtype: DataType) -> int:
    return value.exact if type(value) is Wrapped else int(convert(value, dtype))


def _operator(
    symbol: str,
    on_ints: Callable[[int, int], int],
    on_floats: Callable[[float, float], float] | None = None,
) -> tuple[_Binary, _Binary]:
    def general(left: Any, right: Any, dtype: DataType) -> Any:
        if not isinstance(left, _OPERANDS) or not isinstance(right, _OPERANDS):
            return NotImplemented
        if type(left) is Unknown or type(right) is Unknown:
            return Unknown(0, dtype)
        apply: Any = on_ints if dtype.integral else on_floats
        if apply is None:
            raise TypeError(f"{symbol} is not defined for a run-time {dtype}")
        result = Scalar(apply(convert(left, dtype), convert(right, dtype)), dtype)
        if symbol in _GROWING and dtype.integral and dtype.bitwidth >= 32 and dtype.low:
            exact = on_ints(_exact(left, dtype), _exact(right, dtype))
            if exact != result.value:
                return Wrapped(result.value, dtype, exact)
        return result

    # Index arithmetic is most of what a kernel's Python does, so int32 has a short route.
    # It stops at 30 bits, beyond which Python compares integers more slowly.
    def forward(self: "Scalar", other: Any) -> "Scalar":
        if self.dtype is int32 and type(self) is Scalar:
            plain = other.value if type(other) is Scalar else other
            if type(plain) is int and -0x3FFFFFFF <= plain <= 0x3FFFFFFF:
                return _INDICES[on_ints(self.value, plain)]
        return general(self, other, self.dtype)  # type: ignore[no-any-return]

    def reflected(self: "Scalar", other: Any) -> "Scalar":
        if type(other) is int and self.dtype is int32:
            return forward(_INDICES[other], self)
        return general(other, self, self.dtype)  # type: ignore[no-any-return]

    return forward, reflected


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[["Scalar", Any], Any]:
    def method(self: "Scalar", other: Any) -> Any:
        if self.dtype is int32 and type(self) is Scalar:
            plain = other.value if type(other) is Scalar else other
            if type(plain) is int and -0x3FFFFFFF <= plain <= 0x3FFFFFFF:
                return _TRUE if compare(self.value, plain) else _FALSE
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        if type(self) is Unknown or type(other) is Unknown:
            return Unknown(0, int1)
        return _TRUE if compare(self.value, convert(other, self.dtype)) else _FALSE

    return method


class Scalar:
    """A value that exists only at run time: an argument, a loop index, an element read."""

    __slots__ = ("dtype", "value")
    __array_ufunc__ = None  # A NumPy scalar on the left must defer to our arithmetic.

    value: Any
    dtype: DataType

    def __init__(self, value: SupportsFloat, dtype: DataType) -> None:
        self.value = convert(value, dtype)
        self.dtype = dtype

    __add__, __radd__ = _operator("+", operator.add, operator.add)
    __sub__, __rsub__ = _operator("-", operator.sub, operator.sub)
    __mul__, __rmul__ = _operator("*", operator.mul, operator.mul)
    __truediv__, __rtruediv__ = _operator("/", _divide, _float_divide)
    __floordiv__, __rfloordiv__ = _operator("//", _divide, _float_divide)
    __mod__, __rmod__ = _operator("%", _remainder)
    __lshift__, __rlshift__ = _operator("<<", _shift_left)
    __rshift__, __rrshift__ = _operator(">>", operator.rshift)
    __and__, __rand__ = _operator("&", operator.and_)
    __or__, __ror__ = _operator("|", operator.or_)
    __xor__, __rxor__ = _operator("^", operator.xor)
    # pyasc rejects ** on run-time values; the model computes it and reports that separately.
    __pow__, __rpow__ = _operator("**", lambda a, b: int(pow(a, min(b, 64))), np.power)
    ceildiv = _operator("ceildiv", ceil_div)[0]

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def cast(self, dtype: DataType) -> "Scalar":
        """This value as another type, by C's rules."""
        return type(self)(self.value, data_type(dtype))

    def logical_and(self, other: SupportsFloat) -> "Scalar":
        result: Scalar = self.cast(int1) & other
        return result

    def logical_or(self, other: SupportsFloat) -> "Scalar":
        result: Scalar = self.cast(int1) | other
        return result

    def __neg__(self) -> "Scalar":
        return type(self)(-self.value, self.dtype)

    def __pos__(self) -> "Scalar":
        return self

    def __abs__(self) -> "Scalar":
        return type(self)(abs(self.value), self.dtype)

    def __invert__(self) -> "Scalar":
        return type(self)(~self.value, self.dtype)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __index__(self) -> int:
        return operator.index(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return str(self.value if self.dtype.integral else self.dtype.numpy.type(self.value))

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else repr(self)


class Unknown(Scalar):
    """A tensor's value in a timing-only run. It may flow into data, but not into control."""

    __slots__ = ()

    def _steer(self) -> NoReturn:
        core = RUNNING_CORE.get()
        assert core is not None
        core.site = core.front_end.running_site(core)
        core.stop(
            "unsupported",
            "a branch, loop bound or address depends on a tensor's value, which a timing-only "
            "run does not compute",
            fix="run this kernel without --timing-only",
        )

    __bool__ = __int__ = __index__ = __float__ = __hash__ = _steer

    def __repr__(self) -> str:
        return NOT_COMPUTED

    def __format__(self, spec: str) -> str:
        return repr(self)


class Wrapped(Scalar):
    """A signed value that has overflowed. That matters once it says where, or how much."""

    __slots__ = ("exact",)

    def __init__(self, value: int, dtype: DataType, exact: int | None = None) -> None:
        super().__init__(value, dtype)
        self.exact = max(-_FAR, min(value if exact is None else exact, _FAR))

    def cast(self, dtype: DataType) -> Scalar:
        if data_type(dtype).integral and dtype.bitwidth > self.dtype.bitwidth:
            return Wrapped(self.value, dtype, self.exact)  # It was widened too late.
        return Scalar(self.value, dtype)

    def __index__(self) -> int:
        if self.exact != self.value and (core := RUNNING_CORE.get()) is not None:
            site, core.site = core.site, core.front_end.running_site(core)
            core.report(
                NO_WRAP.code,
                f"{self.exact} has wrapped around to {self.value}. {NO_WRAP.statement}. "
                f"{NO_WRAP.consequence}.",
                fix=NO_WRAP.fix,
                severity=NO_WRAP.severity,
                topic=NO_WRAP,
            )
            core.site = site
        return super().__index__()


_OPERANDS = (Scalar, int, float, np.number, np.bool_)
_TRUE, _FALSE = Scalar(1, int1), Scalar(0, int1)


class _Indices(dict[int, Scalar]):
    """Scalars never change, and kernels keep computing the same few, so they are shared."""

    def __missing__(self, value: int) -> Scalar:
        if not -0x80000000 <= value <= 0x7FFFFFFF:
            return Wrapped(int(value), int32)
        result = _new(Scalar)
        # True and NumPy's integers are equal as keys to the plain int that is kept for them.
        result.value = int(value)
        result.dtype = int32
        if len(self) >= _MOST_SHARED:
            self.clear()
        self[value] = result
        return result


_INDICES = _Indices()
index_scalar: Callable[[int], Scalar] = _INDICES.__getitem__
"""A value as a run-time int32."""


def materialize(value: Any) -> Any:
    """Turn a plain number into the run-time scalar that it becomes when passed or returned."""
    kind = type(value)
    if kind is int:
        return index_scalar(value)
    if kind is float:
        return Scalar(value, float32)
    if kind is bool:
        return _TRUE if value else _FALSE
    if isinstance(value, np.generic) and (dtype := from_numpy(value.dtype)):
        return Scalar(value.item(), dtype)
    return value


def number(value: SupportsFloat, dtype: DataType) -> Scalar:
    """Make a run-time scalar of the given type, for a variable that a loop or branch changes."""
    return value.cast(dtype) if isinstance(value, Scalar) else Scalar(value, data_type(dtype))


@overload
def ceildiv(dividend: int, divisor: int) -> int: ...
@overload
def ceildiv(dividend: Scalar, divisor: Scalar | int) -> Scalar: ...
@overload
def ceildiv(dividend: int, divisor: Scalar) -> Scalar: ...
def ceildiv(dividend: Any, divisor: Any) -> Any:
    """Divide, rounding up."""
    return (dividend + divisor - 1) // divisor
