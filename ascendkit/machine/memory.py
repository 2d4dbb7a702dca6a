"""Byte-addressed memories, the buffers in them, and the regions that instructions touch."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendkit.hardware.units import Space

POISON = 0xFF
"""Fresh memory holds this byte: NaN in every float type, -1 in every signed one."""

_MOST_SHARED = 2048

Array = NDArray[Any]
Dims = tuple[tuple[int, int], ...]
"""(count, stride in bytes) for each axis of a region, outermost first."""


class Memory:
    """One core's UB, L1 or L0, or the stretch of GM that holds one or more aliased arguments."""

    __slots__ = ("address", "data", "owner", "regions", "space", "unwritten")

    def __init__(self, space: Space, data: Array, owner: int | None, address: int = 0) -> None:
        self.space = space
        self.data = data
        self.owner = owner
        """The index of the core that it belongs to; None for GM."""
        self.address = address
        """Where it starts in the device's address space."""
        self.regions: dict[tuple[Any, ...], Region] = {}
        """A loop repeats a few on-core regions, so they are shared, with what is known of them."""
        self.unwritten: Any = None
        """For GM that starts unwritten, its `Unwritten`."""


class PrivateMemory(Memory):
    """Room for the model's own temporaries, which no kernel can reach and no report shows."""

    __slots__ = ()


class Buffer:
    """A named allocation: the bounds within which a tensor's accesses must stay."""

    __slots__ = ("end", "memory", "name", "queued", "start", "writable")

    def __init__(
        self, memory: Memory, start: int, end: int, name: str, writable: bool = True
    ) -> None:
        self.memory = memory
        self.start = start
        self.end = end
        self.name = name
        self.writable = writable
        self.queued = False
        """Whether a queue holds it, whose flags a compiler that places them can restore."""

    def share(self, start: int, dtype: np.dtype[Any], length: int, dims: Dims) -> "Region":
        """A new region, kept in its memory's `regions` under these arguments."""
        regions = self.memory.regions
        if len(regions) >= _MOST_SHARED:
            regions.clear()
        region = regions[self, start, dtype, length, dims] = Region(
            self, start, dtype, length, dims
        )
        return region


class Region:
    """Runs of `length` elements, laid out by `dims` from byte `start` of a buffer's memory.

    Its values have the shape `(*counts, length)`. Counts are positive and strides are not
    negative, so every byte lies in `[start, end)`.
    """

    __slots__ = ("buffer", "dims", "dtype", "end", "length", "memory", "start", "view", "written")

    def __init__(
        self, buffer: Buffer, start: int, dtype: np.dtype[Any], length: int, dims: Dims = ()
    ) -> None:
        self.buffer = buffer
        self.memory = buffer.memory
        self.start = start
        self.dtype = dtype
        self.length = length
        self.dims = dims
        end = start + length * dtype.itemsize
        for count, stride in dims:
            end += (count - 1) * stride
        self.end = end
        self.view: Array | None = None
        """Its values, kept by the reader that computes them."""
        self.written: object = None
        """Kept by the checker: when it last found all the bytes initialised."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (*(count for count, _ in self.dims), self.length)

    @property
    def run_bytes(self) -> int:
        return self.length * self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        total = self.length * self.dtype.itemsize
        for count, _ in self.dims:
            total *= count
        return total

    def runs(self) -> tuple[Array, int]:
        """The first byte of each run that is really touched, and the runs' length in bytes."""
        return _grid(self.start, self.dims).ravel(), self.run_bytes

    def element_starts(self) -> Array:
        """The first byte of each element, in the region's shape."""
        return _grid(self.start, (*self.dims, (self.length, self.dtype.itemsize)))

    def open(self, data: Array, fill: int = POISON) -> Array:
        """The region's elements in `data`: its memory's bytes, or a shadow of the same size."""
        if not self.dims:
            return np.ndarray((self.length,), self.dtype, data, self.start)
        shape, strides = _axes(self.dims, self.length, self.dtype.itemsize)
        return np.ndarray(shape, self.dtype, data, self.start, strides)

    def close(self, data: Array, values: Array) -> None:
        """Keep what was written to the array that `open` gave. A view needs nothing."""


class ScatteredRegion(Region):
    """Elements at arbitrary addresses: a bit mask, a gather, or an access that leaves its buffer.

    Only the `live` elements are touched. The others read as poison and are never written.
    """

    __slots__ = ("_live", "_starts", "_touched", "wanted")

    def __init__(
        self, buffer: Buffer, starts: Array, dtype: np.dtype[Any], live: Array | None = None
    ) -> None:
        touched, last = (
            starts.ravel() if live is None else starts[live],
            buffer.end - dtype.itemsize,
        )
        low, high = _extremes(touched)
        self.wanted = (low, high + dtype.itemsize) if touched.size else (buffer.start, buffer.start)
        """The bytes that the live elements span, including any outside the buffer."""
        if touched.size and (low < buffer.start or high > last):
            inside = (starts >= buffer.start) & (starts <= last)
            live = inside if live is None else inside & live
            low, high = _extremes(touched := starts[live])
        self._starts, self._live, self._touched = starts, live, touched
        super().__init__(buffer, low if touched.size else buffer.start, dtype, 1)
        self.end = high + dtype.itemsize if touched.size else self.start

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._starts.shape)

    @property
    def nbytes(self) -> int:
        return self._touched.size * self.dtype.itemsize

    def runs(self) -> tuple[Array, int]:
        return self._touched, self.dtype.itemsize

    def element_starts(self) -> Array:
        return self._starts

    def open(self, data: Array, fill: int = POISON) -> Array:
        if self._touched.size == self._starts.size:
            return self._at_every_byte(data)[self._starts]
        raw = np.full(self._starts.size * self.dtype.itemsize, fill, np.uint8)
        values = raw.view(self.dtype).reshape(self._starts.shape)
        if self.end > self.start:
            values[self._live] = self._at_every_byte(data)[self._touched]
        return values

    def close(self, data: Array, values: Array) -> None:
        if self.end > self.start:
            stored = values.ravel() if self._live is None else values[self._live]
            self._at_every_byte(data)[self._touched] = stored

    def _at_every_byte(self, data: Array) -> Array:
        return np.ndarray((data.size - self.dtype.itemsize + 1,), self.dtype, data, 0, (1,))


def _extremes(values: Array) -> tuple[int, int]:
    # On a few hundred elements these take a fraction of the time of `min` and `max`.
    return (int(values[values.argmin()]), int(values[values.argmax()])) if values.size else (0, 0)


@lru_cache(maxsize=4096)
def _axes(dims: Dims, length: int, itemsize: int) -> tuple[tuple[int, ...], ...]:
    return tuple(zip(*dims, (length, itemsize), strict=True))


def _grid(start: int, dims: Dims) -> Array:
    starts = np.array(start, np.int64)
    for count, stride in dims:
        starts = starts[..., None] + np.arange(count, dtype=np.int64) * stride
    return starts
