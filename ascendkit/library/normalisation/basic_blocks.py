"""The promise of a regular shape, for which the vendor's library has faster sequences."""

from ascendkit.isa.declarations import Rule
from ascendkit.library.calls import Call
from ascendkit.library.evaluation import Matrix
from ascendkit.library.rounds import LANES
from ascendkit.library.scratch import in_registers

BASIC_ROWS = 8
_TOO_LONG = 2048
BASIC_BLOCK = Rule(
    f"A basic block should have a multiple of {BASIC_ROWS} rows, whose length is a multiple of "
    f"{LANES} below {_TOO_LONG}, with no padding. On 3510 only the multiple of {LANES} matters",
    consequence="The library misses elements or takes in padding, although the model does not",
    fix="do not declare a basic block for this shape",
    severity="warning",
)


def is_basic_block(rows: int, length: int) -> bool:
    return rows % BASIC_ROWS == length % LANES == 0 and length < _TOO_LONG


def check_basic_block(call: Call, matrix: Matrix) -> None:
    rows, pitch, length, _ = matrix
    if in_registers():
        fits = length % LANES == 0
    else:
        fits = pitch == length and is_basic_block(rows, length)
    if not fits:
        BASIC_BLOCK.broken(call.core, f"got {rows} rows of {length} elements, {pitch} apart")
