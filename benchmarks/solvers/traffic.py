"""Counted bytes at each level over the communication lower bound, for square problems.

docs/operator_practice/solver_scheduling.md derives the bounds and the ceilings.
"""

from math import sqrt
from typing import NamedTuple

from ascendkit import LaunchReport
from ascendkit.hardware.parts import VECTOR_CORES_PER_CUBE, find_part
from ascendkit.hardware.units import Space
from ascendkit.tiling import SOLVER_BLOCK

_FLOAT_BYTES = 4


class Level(NamedTuple):
    counted: int
    lower_bound: float
    ceiling: float
    """What the ratio of the two cannot exceed."""

    @property
    def ratio(self) -> float:
        return self.counted / self.lower_bound


def levels(operator: str, n: int, report: LaunchReport) -> dict[str, Level]:
    """The three levels of a launch of "TRSM" or "GETRF", where `n` is a multiple of 64."""
    part, moved, b = find_part(report.device), report.bytes_moved, SOLVER_BLOCK
    size = {space: spec.size / _FLOAT_BYTES for space, spec in part.architecture.memories.items()}
    l0 = size[Space.L0A] + size[Space.L0B] + size[Space.L0C]
    core = l0 + size[Space.L1] + VECTOR_CORES_PER_CUBE * size[Space.UB]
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
