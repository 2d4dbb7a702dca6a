"""Stand-ins for `min` and `max`, which the kernel language lacks."""

from ascendkit import asc


@asc.jit
def smaller(a: int, b: int) -> int:
    """The smaller of two integers."""
    return a if a < b else b


@asc.jit
def larger(a: int, b: int) -> int:
    """The larger of two integers."""
    return a if a > b else b
