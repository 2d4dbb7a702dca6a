"""Tiling for operators that treat each element alone, such as Add."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from operator import index
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ascendkit.hardware.parts import DEFAULT_PART, Part, find_part
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, Space
from ascendkit.tiling.element_types import numpy_type


class Scenario(Enum):
    """Whether the cores get equal shares, and whether each share divides into equal tiles."""

    EVEN = "even"
    TAIL_BLOCK = "tail block"
    TAIL_CORE = "tail core"
    TAIL_CORE_AND_BLOCK = "tail core and tail block"


class Tile(NamedTuple):
    """The elements that one core moves through UB at once."""

    core: int
    start: int
    length: int


@dataclass(frozen=True)
class ElementwisePlan:
    """How `length` elements are split over cores, and each core's share into tiles.

    Shares and tiles are whole 32-byte units. Only the very last tile may end inside one.
    """

    length: int
    unit_length: int
    """Elements in 32 bytes."""
    cores: int
    long_cores: int
    """The first `long_cores` cores take one unit more than the others."""
    core_length: int
    """The share of each of the other cores, in elements."""
    tile_length: int
    buffers: int
    ub_bytes: int
    """The UB that each core uses."""

    def share(self, core: int) -> range:
        """The elements that `core` computes."""
        start = core * self.core_length + min(core, self.long_cores) * self.unit_length
        stop = start + self.core_length + self.unit_length * (core < self.long_cores)
        return range(start, min(stop, self.length))

    def tiles(self) -> Iterator[Tile]:
        """Every tile, in address order."""
        for core in range(self.cores):
            share = self.share(core)
            for start in share[:: self.tile_length]:
                yield Tile(core, start, min(self.tile_length, share.stop - start))

    @property
    def scenario(self) -> Scenario:
        tile = self._tile_units
        if any(units > tile and units % tile for _, units in self._groups()):
            return Scenario.TAIL_CORE_AND_BLOCK if self.long_cores else Scenario.TAIL_BLOCK
        return Scenario.TAIL_CORE if self.long_cores else Scenario.EVEN

    def __str__(self) -> str:
        units = sum(cores * units for cores, units in self._groups())
        data = f"{self.length} elements are {_count(units, 'unit')} of 32 bytes"
        if spare := units * self.unit_length - self.length:
            data += f", the last short by {_count(spare, 'element')}"
        split = f"leave {self.long_cores} over" if self.long_cores else "divide evenly"
        lines = [
            f"Scenario: {self.scenario.value}",
            f"  {data}",
            f"  across {_count(self.cores, 'core')} they {split}",
        ]
        for cores, share in self._groups():
            tile = min(self._tile_units, max(share, 1))
            whole, tail = divmod(share, tile)
            tiles = f"{_count(whole, 'tile')} of {tile}"
            if tail:
                tiles += f" and a tail block of {tail}"
            lines.append(f"  {_count(cores, 'core')} with {_count(share, 'unit')}: {tiles}")
        lines.append(f"  UB: {self.ub_bytes} bytes, {_count(self.buffers, 'buffer')} an operand")
        return "\n".join(lines)

    @property
    def _tile_units(self) -> int:
        return self.tile_length // self.unit_length

    def _groups(self) -> list[tuple[int, int]]:
        """(cores, units for each) of the long cores, if any, and of the others."""
        units = self.core_length // self.unit_length
        groups = [(self.long_cores, units + 1), (self.cores - self.long_cores, units)]
        return [group for group in groups if group[0]]


def plan_elementwise(
    length: int,
    dtype: DTypeLike,
    part: str | Part = DEFAULT_PART,
    *,
    operands: int = 3,
    buffers: int = 2,
    scratch_bytes: int = 0,
    cores: int | None = None,
    tile_length: int | None = None,
) -> ElementwisePlan:
    """Balance `length` elements over the part's Vector cores, in the largest tiles that fit UB.

    Each of `operands` inputs and outputs gets `buffers` buffers of one tile, and the kernel needs
    `scratch_bytes` more for each element of a tile. `cores` limits the cores used, and
    `tile_length` fixes the tile. A plan that does not fit raises ValueError.
    """
    part = find_part(part)
    itemsize = numpy_type(dtype).itemsize
    if not itemsize or BLOCK_BYTES % itemsize:
        raise ValueError(f"elements of type {np.dtype(dtype)} do not divide 32 bytes")
    cores = part.vector_cores if cores is None else cores
    for name, value, least in (
        ("length", length, 0),
        ("operands", operands, 1),
        ("buffers", buffers, 1),
        ("scratch_bytes", scratch_bytes, 0),
        ("cores", cores, 1),
    ):
        if index(value) < least:
            raise ValueError(f"{name} must be at least {least}, not {value}")
    if cores > part.vector_cores:
        raise ValueError(f"{part.name} has {part.vector_cores} Vector cores, not {cores}")

    unit_length = BLOCK_BYTES // itemsize
    units = ceil_div(index(length), unit_length)
    cores = max(1, min(cores, units))
    core_units, long_cores = divmod(units, cores)

    available = part.architecture.memories[Space.UB].usable
    bytes_per_unit = operands * buffers * BLOCK_BYTES + scratch_bytes * unit_length
    if tile_length is None:
        tile_units = max(1, min(available // bytes_per_unit, core_units + bool(long_cores)))
    elif index(tile_length) > 0 and tile_length % unit_length == 0:
        tile_units = tile_length // unit_length
    else:
        raise ValueError(
            f"tile_length must be a positive multiple of {unit_length} elements (32 bytes), "
            f"not {tile_length}"
        )
    needed = tile_units * bytes_per_unit
    if needed > available:
        raise ValueError(
            f"tiles of {tile_units * unit_length} elements need {needed} bytes of UB, "
            f"and {available} are available on {part.name}"
        )
    return ElementwisePlan(
        length=index(length),
        unit_length=unit_length,
        cores=cores,
        long_cores=long_cores,
        core_length=core_units * unit_length,
        tile_length=tile_units * unit_length,
        buffers=buffers,
        ub_bytes=needed,
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
