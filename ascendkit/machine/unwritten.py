"""GM that nobody has written, followed from one launch to the next."""

import weakref
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.machine.memory import Array

_FILL = np.array([0xFFF3, 0xFFF9, 0xFFF5, 0xFFFA], "<u2").view(np.uint8)
"""NaN in every float type of 16 bits or more, and nothing that a host would store in a row."""


class _Allocation:
    """Nearly every allocation goes from all unwritten to all written in one launch. Only one
    that is partly written needs to be followed byte by byte."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.untouched = True
        self.mask: Array | None = None
        """Which bytes are unwritten. None if all are, or none."""
        self.held: Array
        """What those bytes held when that was last known."""

    def by_byte(self) -> tuple[Array, Array]:
        if self.mask is None:
            self.mask, self.held = np.full(self.size, self.untouched), np.empty(self.size, np.uint8)
            _fill(self.held)
        return self.mask, self.held


class Unwritten(NamedTuple):
    """Which bytes of a stretch of an allocation are unwritten."""

    allocation: _Allocation
    start: int = 0

    @classmethod
    def filling(cls, data: Array) -> "Unwritten":
        """Fill a new allocation's bytes, and count them all as unwritten."""
        _fill(data)
        return cls(_Allocation(data.size))

    def after_host(self, data: Array) -> Array | bool:
        """Which bytes are unwritten, now that the host may have stored to some blocks.

        A bool stands for all of them. One byte may stay the same by chance, so blocks count.
        """
        allocation = self.allocation
        if allocation.mask is None and not allocation.untouched:
            return False
        if allocation.mask is None and self.start % _FILL.size == 0 and _is_filled(data):
            return True
        mask, held = self._window(data)
        if mask.any():
            starts = np.arange(0, data.size, BLOCK_BYTES)
            changed = np.logical_or.reduceat((data != held) & mask, starts)
            mask[changed.repeat(BLOCK_BYTES)[: data.size]] = False
        return mask

    def after_launch(self, data: Array, unwritten: Array | None) -> None:
        """`unwritten` is None if no byte is."""
        if unwritten is None and data.size == self.allocation.size:
            self.allocation.untouched, self.allocation.mask = False, None
        else:
            mask, held = self._window(data)
            mask[:] = False if unwritten is None else unwritten
            np.copyto(held, data, where=mask)

    def _window(self, data: Array) -> tuple[Array, Array]:
        mask, held = self.allocation.by_byte()
        return mask[self.start :][: data.size], held[self.start :][: data.size]


def _words(data: Array) -> tuple[Array, Array]:
    whole = data.size - data.size % _FILL.size
    return data[:whole].view(np.uint64), data[whole:]


def _fill(data: Array) -> None:
    words, tail = _words(data)
    words[:], tail[:] = _FILL.view(np.uint64), _FILL[: tail.size]


def _is_filled(data: Array) -> bool:
    words, tail = _words(data)
    return bool((words == _FILL.view(np.uint64)).all() and (tail == _FILL[: tail.size]).all())


_EMPTY_ARRAYS: dict[int, Unwritten] = {}
"""By host address, since any view of such an array, or a torch tensor, may be the argument."""


def empty(shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Array:
    """A NumPy array whose bytes count as unwritten until the host or a kernel stores to them.

    Use it for outputs and workspaces. The checker reports a read of such bytes that reaches a
    result, in this launch or a later one, and the gaps that a kernel leaves in an output.
    """
    array = np.empty(shape, dtype)
    if array.dtype.hasobject:
        raise TypeError(f"the device has no type {array.dtype}")
    if array.nbytes:
        address = array.ctypes.data
        _EMPTY_ARRAYS[address] = Unwritten.filling(array.reshape(-1).view(np.uint8))
        weakref.finalize(array, _EMPTY_ARRAYS.pop, address)
    return array


def unwritten_at(address: int, size: int) -> Unwritten | None:
    """What is known of these host bytes, if they lie in an array from `empty`."""
    # Listing the items would allocate, so the collector could drop an entry in the middle of it.
    for start in list(_EMPTY_ARRAYS):
        whole = _EMPTY_ARRAYS.get(start)
        if whole and start <= address and address + size <= start + whole.allocation.size:
            return Unwritten(whole.allocation, address - start)
    return None
