"""Counted bytes at each level over the communication lower bound, for square problems.

docs/operator_practice/appendix/solver_bounds.md derives the bounds and the ceilings.
"""

from math import sqrt
from typing import NamedTuple

from ascendkit import LaunchReport
from ascendkit.hardware.parts import VECTOR_CORES_PER_CUBE, Part, find_part
from ascendkit.hardware.units import Space
from ascendkit.tiling import SOLVER_BLOCK, plan_getrf, plan_trsm
from ascendkit.tiling.matmul import scalar_plan

_FLOAT_BYTES = 4
_LARGE = 1 << 15


class Level(NamedTuple):
    counted: int
    lower_bound: float
    ceiling: float
    """What the ratio of the two cannot exceed, even without the outer block."""

    @property
    def ratio(self) -> float:
        return self.counted / self.lower_bound


def _capacities(part: Part) -> tuple[float, float]:
    """The elements in L0, and in all the memories of an AI Core."""
    size = {space: spec.size / _FLOAT_BYTES for space, spec in part.architecture.memories.items()}
    l0 = size[Space.L0A] + size[Space.L0B] + size[Space.L0C]
    return l0, l0 + size[Space.L1] + VECTOR_CORES_PER_CUBE * size[Space.UB]


def leading_ratio(operator: str, part: Part, outer: bool) -> float:
    """What the ratio at GM tends to as n grows, with or without the outer block."""
    if operator == "TRSM":
        plan = plan_trsm(_LARGE, _LARGE, part)
        sides = [plan.outer_block if outer else SOLVER_BLOCK, plan.update.tile_n]
    else:
        depth = plan_getrf(_LARGE, _LARGE, part).outer_block if outer else SOLVER_BLOCK
        update = scalar_plan(_LARGE, _LARGE, depth, "float32", part)
        sides = [update.tile_m, update.tile_n, depth]
    return sum(1 / side for side in sides) * sqrt(_capacities(part)[1]) / 2


def levels(operator: str, n: int, report: LaunchReport) -> dict[str, Level]:
    """The three levels of a launch of "TRSM" or "GETRF", where `n` is a multiple of 64."""
    part, moved, b = find_part(report.device), report.bytes_moved, SOLVER_BLOCK
    l0, core = _capacities(part)
    if operator == "TRSM":
        products, on_cube = n * n * (n - 1) / 2, n * n * (n - b) / 2
        inputs, outputs, cube_operands = 1.5 * n * n, n * n, 2.5 * n * (n - b)
        per_product, per_element, touched = 2 / b, 6, 3 * n * n
    else:
        products = (n - 1) * n * (2 * n - 1) / 6
        on_cube = sum(b * rest**2 for rest in range(b, n, b))
        inputs, outputs, cube_operands = n * n, n * n, (2 * n - b) * (n - b)
        per_product, per_element, touched = 3 / b, 12, 2 * n * n

    def bound(multiply_adds: float, capacity: float, compulsory: float) -> float:
        return _FLOAT_BYTES * max(2 * multiply_adds / sqrt(capacity), compulsory)

    return {
        "HBM": Level(
            report.roofline.hbm_bytes,
            bound(products, part.l2_bytes / _FLOAT_BYTES, inputs),
            touched / inputs,
        ),
        "GM": Level(
            sum(count for path, count in moved.items() if "GM" in path),
            bound(products, core, inputs + outputs),
            per_product * sqrt(core) / 2 + per_element * n * n / (inputs + outputs),
        ),
        "L0": Level(
            sum(count for path, count in moved.items() if "L0" in path),
            bound(on_cube, l0, cube_operands),
            3 / b * sqrt(l0) / 2,
        ),
    }
