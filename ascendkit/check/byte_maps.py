"""Maps from each byte of a GM array to a value, at a cost that does not grow with history."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import numpy as np

from ascendkit.check.geometry import Layout, Span, cell_indices, cells_of
from ascendkit.hardware.sizes import ceil_div
from ascendkit.machine.memory import Array, Region

T = TypeVar("T")

_PAGE = 1 << 18
_FEWEST_VALUES = 1024
_CELLS_PER_VALUE = 256
_SWEEP = 1 << 20


class IntervalMap(Generic[T]):
    """Sorted intervals, for contiguous accesses. Pages keep each insertion short."""

    def __init__(self, initial: T) -> None:
        self.initial = initial
        self._pages: dict[int, tuple[list[int], list[T]]] = {}

    def update(self, start: int, end: int, step: Callable[[T], T]) -> None:
        """Replace each value from `start` to `end` by `step` of it."""
        while start < end:
            page = start // _PAGE
            page_end = (page + 1) * _PAGE
            stop = end if end < page_end else page_end
            if page not in self._pages:
                self._pages[page] = ([page * _PAGE, page_end], [self.initial])
            bounds, values = self._pages[page]
            first = bisect_right(bounds, start) - 1
            if bounds[first] != start:
                first += 1
                bounds.insert(first, start)
                values.insert(first, values[first - 1])
            last = bisect_left(bounds, stop, first)
            if bounds[last] != stop:
                bounds.insert(last, stop)
                values.insert(last, values[last - 1])
            if last == first + 1:
                values[first] = step(values[first])
            else:
                new = [step(value) for value in values[first:last]]
                kept = [n for n, value in enumerate(new) if not n or value is not new[n - 1]]
                bounds[first:last] = [bounds[first + n] for n in kept]
                values[first:last] = [new[n] for n in kept]
            start = stop

    def untouched(self, start: int, end: int) -> list[Span]:
        """The stretches from `start` to `end` that still hold the initial value."""
        spans = []
        for page in range(start // _PAGE, ceil_div(end, _PAGE)):
            whole = [page * _PAGE, (page + 1) * _PAGE], [self.initial]
            bounds, values = self._pages.get(page, whole)
            first = max(bisect_right(bounds, start) - 1, 0)
            for n in range(first, min(bisect_left(bounds, end), len(values))):
                if values[n] is self.initial:
                    spans.append((max(bounds[n], start), min(bounds[n + 1], end)))
        return spans

    def intervals(self) -> Iterator[tuple[int, int, T]]:
        for bounds, values in self._pages.values():
            for start, end, value in zip(bounds, bounds[1:], values, strict=False):
                if value is not self.initial:
                    yield start, end, value


class GridMap(Generic[T]):
    """A value's number for each granule, for strided accesses.

    The granule is the largest that all accesses so far respect, so a tiled matrix needs only one
    cell for each row of each tile.
    """

    def __init__(self, size: int, intervals: IntervalMap[T]) -> None:
        self._size = size
        self._granule = _PAGE
        self._cells: Array = np.zeros(ceil_div(size, _PAGE), np.int32)
        self._values: list[T] = [intervals.initial]
        self._free: list[int] = []
        self._renumbering: Array = np.zeros(0, np.int32)
        for start, end, value in intervals.intervals():
            self._refine(math.gcd(start, end))
            self._cells[start // self._granule : end // self._granule] = self._number(value)
        self._limit = 0
        self._collect()

    def update(self, region: Region, layout: Layout | None, step: Callable[[T], T]) -> None:
        """Replace each distinct value in `region` by `step` of it."""
        if not self._free and len(self._values) > self._limit:
            self._collect()
        if layout is None:
            starts, run = region.runs()
            self._refine(math.gcd(run, int(np.gcd.reduce(starts))))
            indices = cell_indices(region, self._granule)
            cells = self._cells[indices]
            self._step(cells, step)
            self._cells[indices] = cells
        else:
            self._refine(math.gcd(region.start, layout[0], *[stride for _, stride in layout[1]]))
            self._step(cells_of(self._cells, region.start, layout, self._granule), step)

    def _step(self, cells: Array, step: Callable[[T], T]) -> None:
        raw = cells.tobytes()
        if raw.startswith(memoryview(raw)[cells.itemsize :]):  # Each cell equals the next.
            cells.fill(self._number(step(self._values[cells.item(0)])))
            return
        flat = np.frombuffer(raw, cells.dtype)
        old = list(dict.fromkeys([*flat[:-1][flat[:-1] != flat[1:]].tolist(), flat.item(-1)]))
        new = [step(self._values[number]) for number in old]
        if all(value is new[0] for value in new):
            cells.fill(self._number(new[0]))
            return
        if self._renumbering.size < len(self._values):
            self._renumbering = np.empty(2 * len(self._values), np.int32)
        numbers = {key: self._number(value) for key, value in {id(v): v for v in new}.items()}
        self._renumbering[old] = [numbers[id(value)] for value in new]
        cells[...] = self._renumbering.take(flat).reshape(cells.shape)

    def _number(self, value: T) -> int:
        if self._free:
            number = self._free.pop()
            self._values[number] = value
            return number
        self._values.append(value)
        return len(self._values) - 1

    def _refine(self, step: int) -> None:
        if step % self._granule:
            granule = math.gcd(step, self._granule)
            cells = np.zeros(ceil_div(self._size, granule), np.int32)
            factor = self._granule // granule
            whole = cells.size // factor
            cells[: whole * factor].reshape(whole, factor)[...] = self._cells[:whole, None]
            cells[whole * factor :] = self._cells[-1]
            self._cells, self._granule = cells, granule

    def _collect(self) -> None:
        """Free the values that no cell holds. Rare enough that the sweep costs little for each."""
        unused = np.ones(len(self._values), np.bool_)
        unused[0] = False
        for start in range(0, self._cells.size, _SWEEP):
            unused[self._cells[start : start + _SWEEP]] = False
        self._free = np.flatnonzero(unused).tolist()
        for number in self._free:
            self._values[number] = self._values[0]
        used = len(self._values) - len(self._free)
        self._limit = 2 * used + max(_FEWEST_VALUES, self._cells.size // _CELLS_PER_VALUE)
