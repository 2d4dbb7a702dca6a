"""Plans for TRSM and GETRF. Their kernels compute the same tiling on the Scalar unit."""

from dataclasses import dataclass, field
from operator import index
from typing import NamedTuple

import numpy as np

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.parts import DEFAULT_PART, VECTOR_CORES_PER_CUBE, Part, find_part
from ascendkit.hardware.sizes import ceil_div
from ascendkit.tiling.cube_memories import cube_core
from ascendkit.tiling.matmul import MOST_ELEMENTS, MatmulPlan, scalar_plan
from ascendkit.tiling.matmul_strategy import choose_tile

SOLVER_BLOCK = 64
"""The order of a diagonal block, and the width of a panel."""
UNBOUNDED = 1 << 16
"""A side so long that only the memories limit a tile."""
PANEL_GROUP = 8
"""The columns of a panel that one Vector core owns."""
RESIDENT_ROWS = 4608
"""The tallest group that fits UB, with two messages, on every architecture."""
MESSAGE_GRID = 128
"""Messages start this many elements apart, on GM's 512-byte lines."""


def choose_strip(count: int, cores: int) -> int:
    """The right-hand sides that each AI Core solves. The host and the device both run this."""
    even = ((count + cores - 1) // cores + FRACTAL_ROWS - 1) // FRACTAL_ROWS * FRACTAL_ROWS
    # Every core reads the whole triangle, which a narrower strip would not repay.
    return even if even > SOLVER_BLOCK else SOLVER_BLOCK


def _outer_tile(width: int, part: Part) -> tuple[int, int]:
    """What `blocks.choose_outer_tile` finds on the device."""
    size = np.float32().itemsize
    return choose_tile(UNBOUNDED, width, UNBOUNDED, size, 1, cube_core(part).accumulators)


@dataclass(frozen=True)
class TrsmPlan:
    """How a triangular system of `order` unknowns and `count` right-hand sides is cut up."""

    order: int
    count: int
    part: Part = field(repr=False)
    cores: int
    strip: int
    """The right-hand sides of one AI Core, which it solves `update.tile_n` at a time."""
    update: MatmulPlan
    """The product of one block row of the triangle and a strip."""

    @property
    def outer_block(self) -> int:
        """The rows of the triangle that share each load of the solution, in a large triangle."""
        return _outer_tile(self.update.tile_n, self.part)[0]


class GetrfStep(NamedTuple):
    """One panel, and the two products that subtract it from the matrix that remains.

    Where the outer block applies, the kernel does the same arithmetic in deeper products.
    """

    offset: int
    width: int
    near: MatmulPlan | None
    """The update of the next panel's columns."""
    far: MatmulPlan | None
    """The update of the columns beyond them."""


@dataclass(frozen=True)
class GetrfPlan:
    """How the LU factorisation of an `m` by `n` matrix is cut up."""

    m: int
    n: int
    part: Part = field(repr=False)
    cores: int

    @property
    def outer_block(self) -> int:
        """The depth to which updates are gathered, while over 1024 rows and columns remain."""
        return _outer_tile(UNBOUNDED, self.part)[1]

    @property
    def message_elements(self) -> int:
        """The float32 workspace through which the cores of a panel pass or spill their columns."""
        width = min(self.m, self.n, SOLVER_BLOCK)
        spilled = width + PANEL_GROUP if self.m > RESIDENT_ROWS else 0
        return (width + spilled) * (self.m + 2 * MESSAGE_GRID)

    @property
    def steps(self) -> list[GetrfStep]:
        """Every step, in order."""
        diagonal = min(self.m, self.n)
        steps = []
        for offset in range(0, diagonal, SOLVER_BLOCK):
            end = min(offset + SOLVER_BLOCK, diagonal)
            ahead = min(diagonal - end, SOLVER_BLOCK)
            updates = [
                scalar_plan(self.m - end, n, end - offset, np.float32, self.part, cores=self.cores)
                if ahead and n
                else None
                for n in (ahead, self.n - end - ahead)
            ]
            steps.append(GetrfStep(offset, end - offset, *updates))
        return steps


def plan_trsm(order: int, count: int, part: str | Part = DEFAULT_PART) -> TrsmPlan:
    """Tile a triangular solve. The right-hand sides are independent, so cores share them out."""
    part = find_part(part)
    order, count = _size("order", order), _size("count", count)
    _check_indexable(order, max(order, count))
    cores = ceil_div(count, choose_strip(count, part.cube_cores))
    strip = choose_strip(count, cores)
    shape = min(order, SOLVER_BLOCK), min(strip, count), order
    return TrsmPlan(order, count, part, cores, strip, scalar_plan(*shape, "float32", part, cores=1))


def plan_getrf(m: int, n: int, part: str | Part = DEFAULT_PART) -> GetrfPlan:
    """Tile an LU factorisation, on enough cores for a panel and for the blocks of the matrix."""
    part = find_part(part)
    m, n = _size("m", m), _size("n", n)
    _check_indexable(m, n)
    owners_and_clerk = ceil_div(min(m, n, SOLVER_BLOCK), PANEL_GROUP) + 1
    blocks = ceil_div((max(m, n) if n > SOLVER_BLOCK else n), SOLVER_BLOCK)
    cores = max(ceil_div(owners_and_clerk, VECTOR_CORES_PER_CUBE), blocks)
    plan = GetrfPlan(m, n, part, min(cores, part.cube_cores))
    if plan.message_elements > MOST_ELEMENTS:
        raise ValueError(f"the workspace for a panel of {m} rows is too large to index in int32")
    return plan


def _size(name: str, value: int) -> int:
    if index(value) < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return index(value)


def _check_indexable(rows: int, columns: int) -> None:
    # The gap between rows is counted in bytes.
    if max(rows, np.float32().itemsize) * columns > MOST_ELEMENTS:
        raise ValueError(f"{rows} by {columns} elements are too many to index in int32")
