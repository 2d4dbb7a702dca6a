"""Reduces the rows of a private matrix to its first."""

from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.bindings import choices
from ascendkit.library.calls import Call
from ascendkit.library.rounds import Basic

ReducePattern = choices(
    "ReducePattern",
    "AR RA R ARA ARAR ARARA ARARAR ARARARA ARARARAR ARARARARA "
    "RAR RARA RARAR RARARA RARARAR RARARARA",
    "uint32_t",
)


def fold_rows(call: Call, combine: Basic, matrix: LocalTensor, rows: int, pitch: int) -> None:
    """Each step combines the last half of the rows with the first."""
    while rows > 1:
        half = rows // 2
        rows -= half
        call.step(combine, matrix, matrix, matrix[rows * pitch :], half * pitch)
