"""Moves elements between layouts, by gathering from offsets that the Vector unit computes."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from ascendkit.isa.dtypes import float16, float32, int32
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.calls import Call
from ascendkit.library.evaluation import Table, converted, elementwise
from ascendkit.library.expressions import Lanes, positions
from ascendkit.library.rounds import Round, Shape

FRACTAL = 16
Layout = tuple[tuple[str, int], ...]
"""Digits, outermost first: an axis and a size. An axis that is split occurs more than once."""
Source = Callable[..., tuple[Lanes, Lanes | None]]
"""From a destination's indices to the source's, and to numbers that are negative in padding."""


class Join(NamedTuple):
    """An axis of one layout that is `outer * size + inner` of the other."""

    whole: str
    outer: str
    inner: str
    size: int


def divide(whole: Lanes, size: int) -> tuple[Lanes, Lanes]:
    """The quotient and the remainder of whole float32 numbers, exact for every index of UB."""
    quotient = ((whole + 0.5) * (1 / size)).rounded(RoundMode.CAST_FLOOR)
    return quotient, whole - quotient * size


def _fetched(table: Lanes, source: Source, fill: float, *arguments: Hashable) -> Lanes:
    index, margin = source(positions(float32), *arguments)
    outside = margin and margin < 0
    if outside:
        index = outside.choose(index.filled(0), index)
    offsets = (index * table.dtype.itemsize).to(int32)
    values = Lanes(table.dtype, Shape.FULL, Round.fetch, table, offsets)
    return outside.choose(values.filled(fill), values) if outside else values


def rearrange(
    call: Call,
    dst: LocalTensor,
    src: LocalTensor,
    counts: tuple[int, int],
    source: Source,
    *arguments: Hashable,
    fill: float = 0,
) -> None:
    """Fill `dst` from where `source` says. `counts` are the elements of `dst` and of `src`."""
    if src.dtype.itemsize == 1:
        src = converted(call, src, float16, counts[1])
    elementwise(call, _fetched, dst, counts[0], Table(src), source, fill, *arguments, widen=False)


def _by_digits(
    index: Lanes, dst: Layout, src: Layout, sizes: Layout, join: Join | None
) -> tuple[Lanes, Lanes | None]:
    axes: dict[str, Lanes] = {}
    spans: dict[str, int] = {}
    for place, (axis, size) in reversed([*enumerate(dst)]):
        index, digit = divide(index, size) if place else (index, index)
        axes[axis] = axes[axis] + digit * spans[axis] if axis in axes else digit
        spans[axis] = spans.get(axis, 1) * size
    margin = None
    for axis, size in sizes:
        if spans.get(axis, 0) > size:
            room = (size - 1) - axes[axis]
            margin = margin.at_most(room) if margin else room
    if join and join.whole in axes:
        axes[join.outer], axes[join.inner] = divide(axes[join.whole], join.size)
    elif join:
        axes[join.whole] = axes[join.outer] * join.size + axes[join.inner]
    total, stride = None, 1
    for place, (axis, size) in reversed([*enumerate(src)]):
        digit = axes[axis]
        if any(axis == other for other, _ in src[:place]):
            axes[axis], digit = divide(digit, size)
        total = total + digit * stride if total else digit
        stride *= size
    return total or index.filled(0), margin


def elements(layout: Layout) -> int:
    return math.prod(size for _, size in layout)


def fractals(rows: str, height: int, columns: str, width: int) -> Layout:
    """The NZ layout of a matrix whose `height` is already padded."""
    return (columns, -(-width // FRACTAL)), (rows, height), (columns, FRACTAL)


def relayout(
    call: Call,
    dst: LocalTensor,
    dst_layout: Layout,
    src: LocalTensor,
    src_layout: Layout,
    sizes: Mapping[str, int] | None = None,
    join: Join | None = None,
) -> None:
    """Axes that `src` lacks are broadcast, and what lies beyond an axis's true size is zero."""
    counts = elements(dst_layout), elements(src_layout)
    limits = tuple((sizes or {}).items())
    rearrange(call, dst, src, counts, _by_digits, dst_layout, src_layout, limits, join)
