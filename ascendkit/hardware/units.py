"""The names of an AI Core's pipes, memories and core kinds."""

from enum import IntEnum

BLOCK_BYTES = 32
"""The unit in which on-core memories are addressed and copied."""

REPEAT_BYTES = 256
"""What one repeat of a vector instruction covers: eight blocks."""

BLOCKS_PER_REPEAT = REPEAT_BYTES // BLOCK_BYTES


class Pipe(IntEnum):
    """An instruction queue that runs beside the others."""

    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6


class Space(IntEnum):
    """A physical memory."""

    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BT = 6
    FB = 7
    REGISTERS = 8
    """The values that a vector function holds. No tensor lies here."""


class CoreKind(IntEnum):
    """A Cube core (AIC) or a Vector core (AIV)."""

    AIC = 0
    AIV = 1


PIPES_OF = {
    CoreKind.AIC: (Pipe.S, Pipe.M, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX),
    CoreKind.AIV: (Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3),
}
