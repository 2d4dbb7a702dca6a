"""The register file of architecture 3510, and how fast instructions pass through it.

Rates, and which instructions issue in pairs, are from the appendices of the Ascend C API reference
on theoretical performance and on dual issue. `python -m benchmarks.register_timing` fits the rest.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ascendkit.hardware.banks import BANKS_3510, Banks
from ascendkit.hardware.constants import Constant, assumed, fitted, sourced

REGISTER_BYTES = 256
"""A mask has one bit for each."""
REGISTER_WRITES = 2
"""How many registers can take a result in one cycle."""
SUBBANK_BYTES = 8
"""What a gather or scatter can take from a bank by itself."""


class Unit(IntEnum):
    """A part of the Vector core that executes register instructions."""

    ARITHMETIC = 0
    TRANSCENDENTAL = 1
    """It takes an issue slot from arithmetic, and then works beside it."""
    CROSS_LANE = 2
    MASK = 3
    LOAD = 4
    STORE = 5
    GATHER = 6
    SCATTER = 7


class Cost(NamedTuple):
    """What one register instruction asks of the core."""

    unit: Unit
    interval: int = 1
    """The cycles for which it holds the unit."""
    paired: bool = True
    """Whether there are two such units."""
    instructions: int = 1
    """More than one, if the vendor's library composes it of others."""

    def times(self, instructions: int) -> "Cost":
        return self._replace(instructions=instructions)


FULL = Cost(Unit.ARITHMETIC)
HALF = Cost(Unit.ARITHMETIC, 2)
"""Integer sums and products, and most conversions."""
QUARTER = Cost(Unit.TRANSCENDENTAL, 4)
"""Division, square roots, exponentials and logarithms of 64 lanes."""
ACROSS = Cost(Unit.CROSS_LANE, paired=False)
MASKING = Cost(Unit.MASK)
LOAD = Cost(Unit.LOAD)
SLOW_LOAD = Cost(Unit.LOAD, 2, paired=False)
STORE = Cost(Unit.STORE, paired=False)
SLOW_STORE = Cost(Unit.STORE, 2, paired=False)
GATHER = Cost(Unit.GATHER, 2, paired=False)
SCATTER = Cost(Unit.SCATTER, 2, paired=False)


@dataclass(frozen=True)
class RegisterSpeeds:
    """The out-of-order engine that runs a vector function. Times are in cycles."""

    banks: Banks
    call: Constant
    """From the end of the Vector unit's earlier work to a function's first instruction."""
    loop: Constant
    """How long no instruction enters the queue, at each start of a loop."""
    queue: Constant
    """How many instructions can wait for their operands."""
    dispatch: Constant
    """How many enter that queue in a cycle."""
    arithmetic: Constant
    transcendental: Constant
    cross_lane: Constant
    mask: Constant
    load: Constant
    store: Constant
    indexed: Constant
    """From a unit's last cycle on an instruction until another can use the result."""

    def latencies(self) -> tuple[int, ...]:
        """By `Unit`."""
        computing = self.arithmetic, self.transcendental, self.cross_lane, self.mask
        return tuple(map(round, (*computing, self.load, self.store, self.indexed, self.indexed)))


REGISTER_SPEEDS = RegisterSpeeds(
    banks=BANKS_3510,
    call=fitted(5),
    loop=fitted(5),
    queue=sourced(64, "programming guide, on dual issue"),
    dispatch=assumed(5, "what the units can take: two loads, two computations and a store"),
    arithmetic=fitted(3),
    transcendental=fitted(25),
    cross_lane=assumed(12, "a tree of six additions, at two cycles each"),
    mask=assumed(2, "less than arithmetic"),
    load=fitted(14),
    store=fitted(6),
    indexed=fitted(16),
)
