"""The least time that each of the solvers' tasks can take, in microseconds.

These count arithmetic at its peak rate, the drain between dependent vector instructions, and a
swap's bytes. They give the lower bounds; a launch's own time comes from its instructions.
"""

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.parts import VECTOR_CORES_PER_CUBE, Part
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.speeds import speeds_of
from ascendkit.hardware.throughput import DIVIDER, FULL_RATE, HALF_RATE, WHOLE_REDUCTION, VectorRate
from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.tiling.solvers import PANEL_GROUP

_FLOAT_BYTES = 4
_LANES = REPEAT_BYTES // _FLOAT_BYTES


class SolverCosts:
    """Prices tasks on one part. `cores` counts AI Cores."""

    def __init__(self, part: Part) -> None:
        self._speeds = speeds_of(part)
        self._mhz = part.clock_mhz

    def product(self, multiply_adds: int, cores: int) -> float:
        rate = FRACTAL_ROWS**2 * self._speeds.float32_depth * cores
        return multiply_adds / rate / self._mhz

    def substitution(self, size: int, columns: int, cores: int, divides: bool) -> float:
        """The longer of one chain of rows, and all the repeats of the busiest Vector core."""
        repeats = size * (size - 1) // 2 * _cycles(HALF_RATE) + divides * size * _cycles(DIVIDER)
        drains = (size - 1) * (1 + divides) * self._speeds.vector_latency
        chains = ceil_div(columns, _LANES * VECTOR_CORES_PER_CUBE * cores)
        return max(repeats + drains, repeats * chains) / self._mhz if columns else 0.0

    def panel(self, rows: int, width: int) -> float:
        """Column after column: the search, the scaling and the owner's own eliminations."""
        stages = (FULL_RATE, WHOLE_REDUCTION, FULL_RATE)  # abs, reduce_max and muls
        cycles = 0.0
        for step in range(width):
            eliminations = min(PANEL_GROUP - step % PANEL_GROUP, width - step) - 1
            per_repeat = sum(map(_cycles, stages)) + eliminations * _cycles(FULL_RATE)
            cycles += (rows - step) / _LANES * per_repeat
            cycles += len(stages) * self._speeds.vector_latency
        return cycles / self._mhz

    def swaps(self, rows: int, columns: int, cores: int) -> float:
        """Reading the pivot rows and writing them again."""
        share = rows * columns * _FLOAT_BYTES / (VECTOR_CORES_PER_CUBE * cores)
        return (share / self._speeds.read_rate + share / self._speeds.write_rate) / self._mhz


def _cycles(rate: VectorRate) -> float:
    return rate.cycles_per_repeat(_FLOAT_BYTES)
