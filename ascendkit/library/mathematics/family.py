"""What the elementwise APIs share: their rule for scratch space, and the route of a call."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, SupportsIndex

from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.isa.declarations import Rule
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import rules
from ascendkit.library.bindings import host
from ascendkit.library.calls import DESTINATION_APART, Call, Number
from ascendkit.library.evaluation import elementwise
from ascendkit.library.expressions import Formula
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly, in_registers

RULES = (rules.COUNT, DESTINATION_APART, *SCRATCH_RULES)


class Copies(NamedTuple):
    """Scratch space as so many copies of the source: of one repeat at least, or of it all."""

    narrow: int = 0
    wide: int = 0
    """For a 32-bit type."""
    reused: int | None = None
    """For a 32-bit source that may be overwritten, where that saves a copy."""
    spilled: Callable[[int, int], int] | None = None
    """The bytes, by count and element size, that a library which works in registers needs."""

    def need(self, shape: Sequence[int], size: int, reuse: bool = False) -> Need:
        """What the host function answers."""
        count = math.prod(shape)
        if self.spilled and in_registers():
            return exactly(self.spilled(count, size))
        wide = self.reused if reuse and self.reused else self.wide
        copies = wide if size == 4 else self.narrow
        return Need(copies * REPEAT_BYTES, copies * max(count * size, REPEAT_BYTES))

    def used(self, count: int, size: int, reuse: bool = False) -> Need:
        """What a call touches. In registers, most functions leave their scratch space alone."""
        return Need() if in_registers() and not self.spilled else self.need([count], size, reuse)

    def run(
        self,
        call: Call,
        formula: Formula,
        dst: LocalTensor,
        count: int,
        operands: Sequence[object],
        temp_buffer: LocalTensor | None,
        reuse: bool = False,
    ) -> None:
        """Store `formula`: of floats in float32, and of integers in their own type."""
        size = dst.dtype.itemsize
        need = self.used(count, size, reuse)
        several = not in_registers() and need.least > REPEAT_BYTES * max(4 // size, 1)
        call.claim(temp_buffer, need, count, spread=several)
        elementwise(call, formula, dst, count, *operands, widen=not dst.dtype.integral)
        if reuse and need != self.used(count, size):
            call.spoil("src", count)

    def declare(self, name: str, platform: bool = False) -> None:
        host(
            self.need,
            f"""void {name}({"PLATFORM, " * platform}Shape srcShape, uint32_t typeSize,
                bool isReuseSource, LIMITS)
                => LIMITS(target(srcShape, typeSize, isReuseSource));""",
        )


class Unary(Protocol):
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        count: SupportsIndex | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


def start(
    dst: LocalTensor,
    sources: Sequence[LocalTensor | Number],
    count: SupportsIndex | None,
    *,
    overlap: Rule | None = DESTINATION_APART,
) -> tuple[Call, int]:
    """Check operands of one type. Return the call and its number of elements."""
    roles = ["src"] if len(sources) == 1 else [f"src{place}" for place in range(len(sources))]
    call = Call(dst=dst, **dict(zip(roles, sources, strict=True)))
    call.alike("dst", *roles)
    tensors = [each for each in sources if isinstance(each, LocalTensor)]
    elements = call.count(count, tensors[0] if tensors else dst)
    if overlap:
        call.apart(elements, rule=overlap)
    return call, elements


def evaluate(
    formula: Formula,
    copies: Copies,
    dst: LocalTensor,
    sources: Sequence[LocalTensor | Number],
    count: SupportsIndex | None,
    temp_buffer: LocalTensor | None = None,
) -> None:
    call, elements = start(dst, sources, count)
    copies.run(call, formula, dst, elements, sources, temp_buffer)
