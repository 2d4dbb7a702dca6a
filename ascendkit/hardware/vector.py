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
    """Whether a full reduction goes through its workspace and ends on the scalar unit."""


VECTOR_2201 = VectorSpec(
    compare_takes_mask=False,
    count_form_can_keep_mask=True,
    fills_masked_reductions=False,
    reduces_through_memory=True,
)
VECTOR_3510 = VectorSpec(
    compare_takes_mask=True,
    count_form_can_keep_mask=False,
    fills_masked_reductions=True,
    reduces_through_memory=False,
)
