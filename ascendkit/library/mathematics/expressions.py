"""Arithmetic on tensors, in which every operator issues one basic float32 instruction."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.isa.dtypes import float32, uint8
from ascendkit.isa.enums import CMPMODE, RoundMode, SelMode
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import arithmetic, casts, comparisons, fills, selection
from ascendkit.library.scratch import scratch, step
from ascendkit.machine.core import Core

LANES = REPEAT_BYTES // float32.itemsize

Formula = Callable[..., "Lanes"]


class Slots:
    """Temporary tensors for `count` lanes. Without a core it only counts how many are needed."""

    def __init__(
        self, core: Core | None = None, memory: LocalTensor | None = None, count: int = 0
    ) -> None:
        self._core, self._memory = core, memory
        self.count = count
        self.padded = round_up(count, LANES)
        self.made = 0
        self.free: list[Any] = []

    def result_of(self, instruction: Callable[..., object], *operands: Any) -> "Lanes":
        if not self.free:
            self.free.append(self._memory and self._memory[self.made * self.padded :])
            self.made += 1
        result = Lanes(self, self.free.pop())
        if self._core is not None:
            tensors = [each.tensor if isinstance(each, Lanes) else each for each in operands]
            step(self._core, instruction, result.tensor, *tensors)
        return result


def _compare_into(dst: LocalTensor, *operands: Any) -> None:
    comparisons.compare_scalar(dst.reinterpret_cast(uint8), *operands)


def _select_by(dst: LocalTensor, bits: LocalTensor, *operands: Any) -> None:
    selection.select(dst, bits.reinterpret_cast(uint8), *operands)


class Lanes:
    """A value in a slot, which is free again as soon as no expression holds the value."""

    def __init__(self, slots: Slots, tensor: Any) -> None:
        self.slots, self.tensor = slots, tensor

    def __del__(self) -> None:
        self.slots.free.append(self.tensor)

    def apply(self, instruction: Callable[..., object], *operands: Any) -> "Lanes":
        return self.slots.result_of(instruction, self, *operands, self.slots.count)

    def filled(self, value: float) -> "Lanes":
        return self.slots.result_of(fills.duplicate, value, self.slots.count)

    def rounded(self, mode: RoundMode) -> "Lanes":
        return self.apply(casts.cast, mode)

    def test(self, mode: CMPMODE, value: float) -> "Lanes":
        """One bit for each lane, for `choose`."""
        return self.slots.result_of(_compare_into, self, value, mode, self.slots.padded)

    def choose(self, chosen: "Lanes", otherwise: "Lanes | float") -> "Lanes":
        two = isinstance(otherwise, Lanes)
        mode = SelMode.VSEL_TENSOR_TENSOR_MODE if two else SelMode.VSEL_TENSOR_SCALAR_MODE
        return self.apply(_select_by, chosen, otherwise, mode)

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self.apply(arithmetic.add if isinstance(other, Lanes) else arithmetic.adds, other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self.apply(arithmetic.mul if isinstance(other, Lanes) else arithmetic.muls, other)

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

    def __lt__(self, value: float) -> "Lanes":
        return self.test(CMPMODE.LT, value)

    def __gt__(self, value: float) -> "Lanes":
        return self.test(CMPMODE.GT, value)


@cache
def _slots_needed(formula: Formula, sources: int) -> int:
    slots = Slots()
    operands = [slots.result_of(casts.cast) for _ in range(sources)]
    formula(*operands)
    return slots.made


def evaluate(
    core: Core,
    formula: Formula,
    dst: LocalTensor,
    sources: Sequence[LocalTensor],
    count: int,
    temp_buffer: Any,
) -> None:
    """Store `formula` of the sources, in pieces as long as the temporary memory allows."""
    needed = _slots_needed(formula, len(sources)) * REPEAT_BYTES
    memory = scratch(core, temp_buffer, needed, float32)
    piece = memory.size // needed * LANES

    def convert(result: LocalTensor, source: LocalTensor, lanes: int) -> None:
        if result.dtype is source.dtype:
            arithmetic.muls(result, source, 1, lanes)
        else:
            casts.cast(result, source, RoundMode.CAST_NONE, lanes)

    for start in range(0, count, piece):
        slots = Slots(core, memory, min(piece, count - start))
        operands = [slots.result_of(convert, source[start:], slots.count) for source in sources]
        step(core, convert, dst[start:], formula(*operands).tensor, slots.count)
