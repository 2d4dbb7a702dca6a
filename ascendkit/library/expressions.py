"""Formulas on tensors. A formula is recorded once, as steps that are each one basic instruction."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ascendkit.isa.dtypes import DataType, bfloat16, float16, float32, uint8
from ascendkit.isa.enums import CMPMODE, RoundMode
from ascendkit.isa.vector import arithmetic, casts, fills
from ascendkit.library.rounds import Basic, Round, Shape

Formula = Callable[..., "Lanes | Sequence[Lanes | None]"]
"""It gets `Lanes` for each tensor, and any other argument as it is."""


class Lanes:
    """A value of a formula: an input, or the result of `method(round, result, *operands)`."""

    __slots__ = ("dtype", "method", "operands", "shape")

    def __init__(
        self,
        dtype: DataType,
        shape: Shape,
        method: Callable[..., None] | None = None,
        *operands: object,
    ) -> None:
        self.dtype, self.shape = dtype, shape
        self.method, self.operands = method, operands

    def _map(self, dtype: DataType, instruction: Basic, *operands: object) -> "Lanes":
        return Lanes(dtype, self.shape, Round.map, self.shape, instruction, *operands)

    def apply(self, instruction: Basic, *operands: object) -> "Lanes":
        """An elementwise instruction. A value of each row, or each column, is broadcast."""
        other = operands[0] if operands else None
        if isinstance(other, Lanes) and other.shape is not self.shape:
            shapes = self.shape, other.shape
            return Lanes(self.dtype, Shape.FULL, Round.combine, shapes, instruction, self, other)
        return self._map(self.dtype, instruction, self, *operands)

    def filled(self, value: float) -> "Lanes":
        return self._map(self.dtype, fills.duplicate, value)

    def like(self, other: "Lanes | float") -> "Lanes":
        return other if isinstance(other, Lanes) else self.filled(other)

    def copied(self) -> "Lanes":
        return Lanes(self.dtype, self.shape, Round.copy, self.shape, self)

    def rounded(self, mode: RoundMode) -> "Lanes":
        return self.apply(casts.cast, mode)

    def to(self, dtype: DataType, mode: RoundMode = RoundMode.CAST_RINT) -> "Lanes":
        """Converted to or from a float type, by way of float16 where no single cast does it."""
        source = self.dtype
        if source is dtype:
            return self
        if source is float32 and dtype.integral and dtype.itemsize == 1:
            return self.rounded(mode).to(float16).to(dtype)
        if source.integral and source.itemsize == 1 and dtype is not float16:
            return self.to(float16).to(dtype)
        if {source, dtype} == {float16, bfloat16}:
            return self.to(float32).to(dtype, mode)
        exact = source.itemsize < dtype.itemsize and dtype in (float16, float32)
        return self._map(dtype, casts.cast, self, RoundMode.CAST_NONE if exact else mode)

    def test(self, mode: CMPMODE, other: "Lanes | float") -> "Lanes":
        """One bit for each lane, for `choose`."""
        # A comparison reads whole repeats, for which an input may be too short.
        left, right = (
            each.copied() if isinstance(each, Lanes) and each.method is None else each
            for each in (self, other)
        )
        return Lanes(uint8, self.shape, Round.compare, self.shape, left, right, mode)

    def choose(self, chosen: "Lanes", otherwise: "Lanes | float") -> "Lanes":
        return Lanes(chosen.dtype, self.shape, Round.select, self.shape, self, chosen, otherwise)

    def plus_product(self, left: "Lanes", right: "Lanes") -> "Lanes":
        """`self + left * right`, rounded once."""
        return Lanes(self.dtype, self.shape, Round.multiply_add, self.shape, self, left, right)

    def row_sums(self) -> "Lanes":
        return Lanes(float32, Shape.ROW, Round.reduce, self, arithmetic.add)

    def row_maxima(self) -> "Lanes":
        return Lanes(float32, Shape.ROW, Round.reduce, self, arithmetic.max)

    def row_minima(self) -> "Lanes":
        return Lanes(float32, Shape.ROW, Round.reduce, self, arithmetic.min)

    def _either(self, binary: Basic, with_scalar: Basic, other: "Lanes | float") -> "Lanes":
        return self.apply(binary if isinstance(other, Lanes) else with_scalar, other)

    def at_least(self, other: "Lanes | float") -> "Lanes":
        return self._either(arithmetic.max, arithmetic.maxs, other)

    def at_most(self, other: "Lanes | float") -> "Lanes":
        return self._either(arithmetic.min, arithmetic.mins, other)

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self._either(arithmetic.add, arithmetic.adds, other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self._either(arithmetic.mul, arithmetic.muls, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: "Lanes | float") -> "Lanes":
        return self.apply(arithmetic.sub, other) if isinstance(other, Lanes) else self + -other

    def __rsub__(self, other: float) -> "Lanes":
        return -self + other

    def __neg__(self) -> "Lanes":
        return self * -1

    def __abs__(self) -> "Lanes":
        return self.apply(arithmetic.abs)

    def __truediv__(self, other: "Lanes") -> "Lanes":
        return self.apply(arithmetic.div, other)

    def __rtruediv__(self, other: float) -> "Lanes":
        return self.filled(other) / self

    def __and__(self, other: "Lanes | int") -> "Lanes":
        return self.apply(arithmetic.bitwise_and, self.like(other))

    def __or__(self, other: "Lanes") -> "Lanes":
        return self.apply(arithmetic.bitwise_or, other)

    def __invert__(self) -> "Lanes":
        return self.apply(arithmetic.bitwise_not)

    def __xor__(self, other: "Lanes | int") -> "Lanes":
        other = self.like(other)
        return (self | other) & ~(self & other)

    def __rshift__(self, distance: int) -> "Lanes":
        return self.apply(arithmetic.shift_right, distance)

    def __lt__(self, value: float) -> "Lanes":
        return self.test(CMPMODE.LT, value)

    def __gt__(self, value: float) -> "Lanes":
        return self.test(CMPMODE.GT, value)


def positions(dtype: DataType) -> Lanes:
    """Each element's index in the whole tensor."""
    return Lanes(dtype, Shape.FULL, Round.count_up)


class Kind(NamedTuple):
    """What a recording needs to know of an operand."""

    dtype: DataType
    shape: Shape


class Program(NamedTuple):
    inputs: tuple[Lanes | None, ...]
    steps: tuple[Lanes, ...]
    """In an order in which they can run."""
    outputs: tuple[Lanes | None, ...]
    slots: dict[Lanes, tuple[Shape, int]]
    """Where each step's result is kept."""


def _ordered(outputs: Sequence[Lanes]) -> list[Lanes]:
    """The steps that `outputs` need, each after its operands."""
    done: dict[Lanes, None] = {}
    pending = [*reversed(outputs)]
    while pending:
        value = pending[-1]
        missing = [each for each in value.operands if isinstance(each, Lanes) and each not in done]
        if missing:
            pending += reversed(missing)
        else:
            done[pending.pop()] = None
    return [value for value in done if value.method is not None]


def _assign_slots(steps: list[Lanes], kept: Sequence[Lanes]) -> dict[Lanes, tuple[Shape, int]]:
    """A slot is free again after the last step that reads it."""
    last_use = {each: step for step in steps for each in step.operands if isinstance(each, Lanes)}
    dying = defaultdict(list)
    for value, step in last_use.items():
        if value.method is not None and value not in kept:
            dying[step].append(value)
    slots: dict[Lanes, tuple[Shape, int]] = {}
    free: dict[Shape, list[tuple[Shape, int]]] = defaultdict(list)
    for number, step in enumerate(steps):
        slots[step] = free[step.shape].pop() if free[step.shape] else (step.shape, number)
        for value in dying[step]:
            free[value.shape].append(slots[value])
    return slots


@lru_cache(maxsize=512)
def record(
    formula: Formula, results: tuple[Kind | None, ...], widen: bool, *arguments: Hashable
) -> Program:
    """The steps of `formula`. If it is to `widen`, it sees each tensor as float32."""
    inputs = tuple(Lanes(*each) if isinstance(each, Kind) else None for each in arguments)
    given: list[Any] = [
        argument if value is None else value.to(float32) if widen else value
        for argument, value in zip(arguments, inputs, strict=True)
    ]
    made = formula(*given)
    values = (made,) if isinstance(made, Lanes) else made
    outputs = tuple(
        None if value is None or kind is None else value.to(kind.dtype)
        for value, kind in zip(values, results, strict=False)
    )
    # The first output is made last, so that its step can write to the destination itself.
    kept = [each for each in reversed(outputs) if each is not None]
    steps = _ordered(kept)
    return Program(inputs, tuple(steps), outputs, _assign_slots(steps, kept))
