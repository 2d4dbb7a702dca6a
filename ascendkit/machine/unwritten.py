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


class Unwritten(NamedTuple):
    """Which bytes of an allocation are unwritten, and what they held when that was last known."""

    mask: Array
    held: Array

    @classmethod
    def filling(cls, data: Array) -> "Unwritten":
        """Fill a new allocation's bytes, and count them all as unwritten."""
        held = np.tile(_FILL, data.size // _FILL.size + 1)[: data.size]
        data[:] = held
        return cls(np.ones(data.size, np.bool_), held)

    def after_host(self, data: Array) -> Array:
        """The mask, without the blocks that have changed. One byte may stay the same by chance."""
        if self.mask.any():
            starts = np.arange(0, data.size, BLOCK_BYTES)
            changed = np.logical_or.reduceat((data != self.held) & self.mask, starts)
            self.mask[changed.repeat(BLOCK_BYTES)[: data.size]] = False
        return self.mask

    def after_launch(self, data: Array, mask: Array) -> None:
        self.mask[:] = mask
        np.copyto(self.held, data, where=mask)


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
    for start, (mask, held) in list(_EMPTY_ARRAYS.items()):
        if start <= address and address + size <= start + mask.size:
            window = slice(address - start, address - start + size)
            return Unwritten(mask[window], held[window])
    return None
