"""How the vector instructions of the two architectures differ, from the Ascend C API reference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VectorSpec:
    """On 3510 the memory-style instructions are library code over registers, which shows here."""

    compare_takes_mask: bool
    """Whether a comparison obeys its mask, or always covers whole repeats."""
    count_form_can_keep_mask: bool
    """Whether `is_set_mask=False` has any effect together with a count."""
    fills_masked_reductions: bool
    """Whether a block or pair with no live lane gives the neutral value, or is left alone."""
    reduces_through_memory: bool
    """Whether every full reduction but a counted sum uses its workspace, and ends on S."""
    calls_write_mask: bool
    """Whether every call leaves its mask in the register, and one with a count normal mode."""
    over_registers: bool
    """Whether the library is a loop over registers, or built from instructions on memory."""


VECTOR_2201 = VectorSpec(
    compare_takes_mask=False,
    count_form_can_keep_mask=True,
    fills_masked_reductions=False,
    reduces_through_memory=True,
    calls_write_mask=True,
    over_registers=False,
)
VECTOR_3510 = VectorSpec(
    compare_takes_mask=True,
    count_form_can_keep_mask=False,
    fills_masked_reductions=True,
    reduces_through_memory=False,
    calls_write_mask=False,
    over_registers=True,
)
