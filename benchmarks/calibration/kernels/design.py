"""What the rebuilt kernels have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendkit import asc
from ascendkit.isa.kernel_types import KernelType

Array = NDArray[Any]
HALF_BYTES = 2
BLOCK_HALVES = 16


class Design(ABC):
    """A kernel with all its sizes. It is plain Python, which the model runs faster than a
    function under `asc.jit`, as nothing here is meant to be exported."""

    cores: int

    @property
    def options(self) -> dict[str, object]:
        """For `asc.jit`."""
        return {"kernel_type": KernelType.AIV_ONLY}

    @abstractmethod
    def arrays(self) -> tuple[Array, Array, Array]:
        """Two inputs and an output, uninitialised."""

    @abstractmethod
    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        """The kernel's body."""

    def launch(self, x: Array, y: Array, z: Array) -> None:
        _kernel[self.cores](x, y, z, self, **self.options)


@asc.jit
def _kernel(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, design: asc.ConstExpr[Design]
) -> None:
    design.run(global_tensor(x), global_tensor(y), global_tensor(z))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def global_tensor(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def unused() -> Array:
    return np.empty(BLOCK_HALVES, np.float16)


def block_index() -> int:
    return int(asc.get_block_idx())


def in_ub(dtype: asc.DataType, address: int, count: int) -> asc.LocalTensor:
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, count)


def bypass_l2(*tensors: asc.GlobalTensor) -> None:
    for tensor in tensors:
        tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)


def hand_over(event: asc.HardEvent, event_id: int = 0) -> None:
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def pieces(start: int, stop: int, size: int) -> Iterator[tuple[int, int]]:
    """The start and length of each piece of a range, of which the last may be short."""
    for first in range(start, stop, size):
        yield first, min(size, stop - first)


def even_share(total: int, parts: int, part: int) -> range:
    """One of `parts` consecutive shares of `total` things. The first take what is left over."""
    size, left_over = divmod(total, parts)
    first = part * size + min(part, left_over)
    return range(first, first + size + (part < left_over))
