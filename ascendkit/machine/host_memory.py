"""Maps the host arrays of a launch into GM."""

from collections.abc import Mapping

import numpy as np

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Space
from ascendkit.machine.memory import Array, Buffer, Memory
from ascendkit.machine.unwritten import unwritten_at

_GM_ALIGNMENT = 512


class HostMemory:
    """The GM of one launch. Arguments that overlap on the host share one Memory."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.buffers: dict[str, Buffer] = {}
        self._staged: list[tuple[Array, Array, Array]] = []
        self._next_address = 0
        dense = {name: self._dense(name, arrays) for name in arrays}
        for names in _overlapping(dense):
            self._map({name: dense[name] for name in names})

    def write_back(self) -> None:
        """Copy results into the arguments that had to be staged."""
        for array, staged, before in self._staged:
            if not np.array_equal(_bytes(staged), before):
                array[...] = staged

    def _dense(self, name: str, arrays: Mapping[str, Array]) -> Array:
        array = arrays[name]
        if array.flags.c_contiguous and array.dtype.isnative:
            return array
        for other, candidate in arrays.items():
            if other != name and np.shares_memory(array, candidate):
                raise ValueError(
                    f"argument {name!r} is not contiguous and shares memory with {other!r}; "
                    f"pass a contiguous copy of {name!r}"
                )
        staged = np.array(array, array.dtype.newbyteorder("="), order="C")
        # In a broadcast array several elements are one, so it cannot take a result.
        repeats = any(
            n > 1 and not step for n, step in zip(array.shape, array.strides, strict=True)
        )
        staged.flags.writeable = array.flags.writeable and not repeats
        if staged.flags.writeable:
            self._staged.append((array, staged, _bytes(staged).copy()))
        return staged

    def _map(self, arrays: dict[str, Array]) -> None:
        first = min(arrays.values(), key=_address)
        base = _address(first)
        size = max(_address(array) + array.nbytes for array in arrays.values()) - base
        data = _bytes(first) if len(arrays) == 1 else np.asarray(_Span(base, size, arrays))
        memory = Memory(Space.GM, data, None, self._next_address)
        memory.unwritten = unwritten_at(base, size)
        self._next_address += round_up(size, _GM_ALIGNMENT)
        for name, array in arrays.items():
            start = _address(array) - base
            end = start + array.nbytes
            self.buffers[name] = Buffer(
                memory, start, end, f"argument {name}", array.flags.writeable
            )


class _Span:
    """The bytes that a chain of overlapping arrays covers, with the arrays kept alive."""

    def __init__(self, address: int, size: int, arrays: dict[str, Array]) -> None:
        self._arrays = arrays
        self.__array_interface__ = {
            "data": (address, False),
            "shape": (size,),
            "typestr": "|u1",
            "version": 3,
        }


def _address(array: Array) -> int:
    return int(array.ctypes.data)


def _bytes(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


def _overlapping(arrays: dict[str, Array]) -> list[list[str]]:
    """Group the names whose bytes overlap, in argument order so that GM addresses are stable."""
    groups = [[name] for name, array in arrays.items() if not array.size]
    end = 0
    for name in sorted(arrays, key=lambda name: _address(arrays[name])):
        array = arrays[name]
        if not array.size:
            continue
        if _address(array) >= end:
            groups.append([])
        groups[-1].append(name)
        end = max(end, _address(array) + array.nbytes)
    order = list(arrays)
    return sorted(groups, key=lambda names: min(map(order.index, names)))
