"""What the reductions compute. Every sum is a binary tree, as on the device."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ascendkit.isa.dtypes import DataType, float16
from ascendkit.isa.scalar.control import FLOATS_OVERFLOW, ControlRegister
from ascendkit.isa.vector.rounding import saturate
from ascendkit.isa.vector.spans import Span, positions
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array


def tree_sum(values: Array, saturating: bool = False) -> Array:
    """Add neighbours along the last axis, again and again, rounding at each level."""
    if missing := (1 << (values.shape[-1] - 1).bit_length()) - values.shape[-1]:
        padding = np.zeros((*values.shape[:-1], missing), values.dtype)
        values = np.concatenate((values, padding), axis=-1)
    while values.shape[-1] > 1:
        values = values[..., 0::2] + values[..., 1::2]
        if saturating:
            saturate(values)
    return values[..., 0]


def _saturating_sum(values: Array) -> Array:
    # An overflow at any level shows in the plain sum, which is much quicker.
    sums = tree_sum(values)
    return sums if np.isfinite(sums).all() else tree_sum(values, saturating=True)


class Fold(NamedTuple):
    """One way of reducing the last axis."""

    name: str
    reduce: Callable[[Array], Array]
    locate: Callable[..., Any] | None = None
    """Finds the first extreme. A NaN counts as more extreme than any number."""

    def neutral(self, dtype: np.dtype[Any]) -> Any:
        if self.locate is None:
            return 0
        if dtype.kind == "f":
            return -np.inf if self.name == "max" else np.inf
        return np.iinfo(dtype).min if self.name == "max" else np.iinfo(dtype).max

    def lanes(self, src: Array, span: Span) -> Array:
        """`src` by repeat and lane, with values that change nothing in the dead lanes."""
        return span.spread(src, self.neutral(src.dtype))

    def extremes(self, src: Array, span: Span) -> tuple[Array, Array]:
        """Each repeat's extreme, and its lane."""
        assert self.locate is not None
        lanes = self.lanes(src, span)
        found = self.locate(lanes, axis=1)
        # A dead lane ahead of the live ones wins when they all hold the neutral value.
        found = np.maximum(found, positions(span)[0])
        return lanes[np.arange(span.repeats), found], found


SUM = Fold("sum", tree_sum)
SATURATING_SUM = Fold("sum", _saturating_sum)
MAX = Fold("max", lambda values: values.max(axis=-1), np.argmax)
MIN = Fold("min", lambda values: values.min(axis=-1), np.argmin)


def summing(core: Core, dtype: DataType) -> Fold:
    """How this core adds elements of this type, as its control register stands."""
    saturates = dtype is float16 and not core.state(ControlRegister).bit(FLOATS_OVERFLOW)
    return SATURATING_SUM if saturates else SUM


def as_bits(values: Array) -> Array:
    """The view through which an index is stored in a tensor of another type."""
    return values.view(f"u{values.itemsize}")


def store_pairs(dst: Array, src: Array, span: Span, fold: Fold, value_at: int = 0) -> None:
    """Write each repeat's extreme and its lane side by side."""
    values, lanes = fold.extremes(src, span)
    pairs = np.empty((span.repeats, 2), dst.dtype)
    pairs[:, value_at] = values
    as_bits(pairs)[:, 1 - value_at] = lanes
    dst[...] = pairs.reshape(dst.shape)


def repeat_flow(dst: Array, src: Array, span: Span, *_: Any) -> None:
    """The `flow` of an instruction with one result, or one pair, for each repeat."""
    tags = span.spread(src, 0).max(axis=1)
    dst[...] = tags.repeat(dst.size // span.repeats).reshape(dst.shape)
