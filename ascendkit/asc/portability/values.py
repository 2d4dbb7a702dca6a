"""What the walk knows of a value. Two names hold the same value if they hold the same object."""

from dataclasses import dataclass
from typing import Any

from ascendkit.isa.dtypes import DataType
from ascendkit.isa.scalar.structs import Struct
from ascendkit.isa.scalar.values import Scalar


class Value:
    """A value of which nothing is known. No finding rests on one."""


@dataclass(eq=False)
class Constant(Value):
    """An object that exists when the kernel is translated."""

    value: Any


@dataclass(eq=False)
class RunTime(Value):
    """A run-time scalar."""

    integral: bool | None = None
    """None if that is not known."""


@dataclass(eq=False)
class Items(Value):
    """A tuple or list that the kernel spells out."""

    items: list[Value]
    is_tuple: bool = False


@dataclass(eq=False)
class Elements(Value):
    """A tensor."""

    dtype: DataType | None = None

    @property
    def integral(self) -> bool | None:
        return None if self.dtype is None else self.dtype.integral


@dataclass(eq=False)
class Record(Value):
    """A Struct whose members are run-time values."""

    kind: type[Struct]


def is_number(value: Value) -> bool:
    return isinstance(value, Constant) and isinstance(value.value, int | float)


def of_object(value: Any) -> Value:
    return RunTime(value.dtype.integral) if isinstance(value, Scalar) else Constant(value)


def passed(value: Value) -> Value:
    """What `value` is on the far side of a call or return, where numbers become run-time."""
    match value:
        case Constant(int() | float() as number):
            return RunTime(isinstance(number, int))
        case RunTime(integral):
            return RunTime(integral)
        case Items(items):
            return Items([passed(item) for item in items])
    return value if isinstance(value, Constant | Record | Elements) else Value()


def either(first: Value, second: Value) -> Value:
    """A value that is one of two, where the walk cannot tell which."""
    if first is second:
        return first
    if isinstance(first, RunTime) and isinstance(second, RunTime):
        return RunTime(first.integral if first.integral == second.integral else None)
    return Value()
