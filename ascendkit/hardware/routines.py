"""Stretches of code that occupy the Scalar unit for a time that differs between architectures."""

from enum import Enum, auto


class Routine(Enum):
    """The `price` of a scalar operation. Most stand for the vendor's library code."""

    ELEMENT_ACCESS = auto()
    """Reading or writing one element, with the arithmetic around it."""
    MATMUL_SETUP = auto()
    """Reading the tiling and laying out the buffers of one Matmul object, on the Cube core."""
    MATMUL_BLOCK = auto()
    """Working out the next base block of C."""
    MATMUL_STEP = auto()
    """Working out one step of baseK within a base block."""
    MATMUL_CONSTANT_STEP = auto()
    """The same when the base block is fixed at compile time."""
    MATMUL_LOAD = auto()
    """Working out one copy of A or B from GM into L1."""
    MESSAGE_SETUP = auto()
    """Opening the message queues between a Cube core and its Vector cores, on each of them."""
    MESSAGE_SEND = auto()
    """Writing one message to GM and flushing it, on a Vector core. It also waits for L2."""
    MESSAGE_SERVE = auto()
    """Fetching and decoding one message, on the Cube core. It also waits for L2."""
